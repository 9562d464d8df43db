#include "hotspot/java_method.h"

#include <algorithm>
#include <array>

#include "hotspot/number_stream.h"

namespace perf_java::hotspot {
namespace {

/// A method has under 65,536 bytecodes, and an entry takes eleven bytes at most.
constexpr uint64_t largest_line_table = 11 << 16;

}  // namespace

std::string class_signature_of(std::string_view name) {
    if (name.empty()) {
        return {};
    }
    std::string signature;
    signature.reserve(name.size() + 2);
    signature.append(1, 'L').append(name).append(1, ';');
    // The JVM keeps a hidden class as `Name+0x7f01`, and JVMTI spells it `Name.0x7f01`.
    if (const size_t plus = signature.rfind("+0x"); plus != std::string::npos) {
        signature[plus] = '.';
    }
    return clean_name(signature);
}

uint32_t JavaMethod::line_at(int32_t bytecode_index) const {
    const LineStart* best = nullptr;
    for (const LineStart& start : lines) {
        if (start.bytecode_index <= uint32_t(std::max(bytecode_index, 0)) &&
            (best == nullptr || start.bytecode_index > best->bytecode_index)) {
            best = &start;
        }
    }
    return best != nullptr ? best->line : 0;
}

std::vector<LineStart> decode_lines(std::string_view bytes, bool numbers_skip_zero) {
    std::vector<LineStart> lines;
    NumberStream stream{bytes, 0, numbers_skip_zero};
    LineStart start;
    while (const uint8_t step = stream.byte()) {
        const bool is_long = step == 0xff;
        start.bytecode_index += is_long ? stream.signed_number() : step >> 3;
        start.line += is_long ? stream.signed_number() : step & 7;
        if (stream.is_good()) {
            lines.push_back(start);
        }
    }
    return lines;
}

std::string read_symbol(const Memory& memory, const MethodLayout& layout, uint64_t address) {
    std::array<char, 128> buffer;
    const std::string_view start{buffer.data(), memory.read_some(address, buffer)};
    const uint64_t length = uint16_t(layout.symbol_length.from(start));
    const uint64_t body = layout.symbol_body.offset;
    if (body <= start.size() && length <= start.size() - body) {
        return std::string{start.substr(body, length)};
    }
    return memory.bytes(address + body, length).value_or("");
}

std::string MethodReader::pool_symbol(uint64_t index) const {
    if (index == 0 || index >= pool_length_) {
        return {};
    }
    const uint64_t offset = layout_.method.pool_entry(index);
    const uint64_t symbol =
        offset + 8 <= pool_start_.size() ? load<uint64_t>(pool_start_, offset) : memory_.word(pool_ + offset);
    return read_symbol(memory_, layout_.method, symbol);
}

bool MethodReader::read_class(uint64_t pool) {
    const MethodLayout& fields = layout_.method;
    if (pool != pool_) {
        pool_ = pool;
        // The rest of its page costs no more to read, and has most of the entries of a small class.
        constexpr uint64_t page_bytes = 4096;
        pool_start_.resize(std::max(page_bytes - pool % page_bytes, fields.pool_size));
        pool_start_.resize(memory_.read_some(pool, pool_start_));
        const std::string_view header = pool_start_;
        const uint64_t holder = holder_ = fields.pool_holder.from(header);
        pool_length_ = fields.pool_length.from(header);
        if (known_ != nullptr && known_->contains(holder)) {
            class_ = known_->at(holder);
            return true;
        }
        const std::string name = read_symbol(memory_, fields, fields.class_name.read(memory_, holder));
        class_.signature = class_signature_of(name);
        class_.source_file =
            clean_name(pool_symbol(fields.pool_source_file ? fields.pool_source_file.from(header)
                                                           : fields.class_source_file.read(memory_, holder)));
        if (known_ != nullptr && !name.empty()) {
            known_->emplace(holder, class_);
        }
    }
    return !class_.signature.empty();
}

bool MethodReader::read(uint64_t address, JavaMethod& method) {
    const MethodLayout& fields = layout_.method;
    const uint64_t const_method = address % 8 == 0 ? fields.const_method.read(memory_, address) : 0;
    header_.resize(fields.const_method_size);
    if (!memory_.read(const_method, header_) || !read_class(fields.pool.from(header_))) {
        return false;
    }
    method.names.class_signature = class_.signature;
    method.names.name = clean_name(pool_symbol(fields.name_index.from(header_)));
    if (method.names.name.empty()) {
        return false;
    }

    method.names.signature = clean_name(pool_symbol(fields.signature_index.from(header_)));
    method.names.source_file = class_.source_file;
    method.holder = holder_;

    method.bytecodes = const_method + fields.const_method_size;  // ConstMethod::code_base
    method.bytecode_count = uint16_t(fields.code_size.from(header_));
    method.lines.clear();
    if ((fields.flags.from(header_) & fields.has_lines_flag) != 0) {
        const uint64_t table = method.bytecodes + method.bytecode_count;
        const uint64_t size = const_method + 8 * fields.size_in_words.from(header_) - table;
        method.lines = decode_lines(memory_.bytes(table, std::min(size, largest_line_table)).value_or(""),
                                    layout_.numbers_skip_zero);
    }
    method.names.first_line = method.lines.empty() ? 0 : method.lines.front().line;
    return method.names.signature.starts_with('(');
}

}  // namespace perf_java::hotspot

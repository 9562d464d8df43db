#include "hotspot/blob_reader.h"

#include <algorithm>

#include "hotspot/cached_memory.h"
#include "jit/stub_name.h"
#include "os/text.h"

namespace perf_java::hotspot {
namespace {

/// Far above what HotSpot makes, and small enough to allocate when a torn header asks for it.
constexpr uint64_t largest_blob = 32 << 20;
constexpr size_t most_parts = 4096;

/// The names are those that HotSpot gives its blobs, as in code/nmethod.cpp, code/codeBlob.cpp,
/// code/vtableStubs.cpp and runtime/stubRoutines.cpp. The scratch buffers are the compilers'.
BlobKind kind_of(std::string_view name) {
    if (name == "nmethod") {
        return BlobKind::method;
    }
    if (name == "native nmethod") {
        return BlobKind::native_method;
    }
    if (name == "Interpreter") {
        return BlobKind::interpreter;
    }
    if (name == dispatch_chunk_name || name == "InlineCacheBuffer") {
        return BlobKind::dispatch;
    }
    if (contains(name, "adapters")) {
        return BlobKind::adapter;
    }
    if (name.starts_with("StubRoutines")) {
        return BlobKind::stub_group;
    }
    const bool is_scratch = contains(name, "temporary CodeBuffer") || contains(name, "scratch") ||
                            name.starts_with("Compile::") || name.empty();
    return is_scratch ? BlobKind::buffer : BlobKind::stub;
}

/// Debug data is a few times the size of its code. This bounds each part of it far above that.
uint64_t largest_debug_data(uint64_t code_size) {
    return std::min((16 << 10) + 64 * code_size, largest_blob / 4);
}

}  // namespace

const BlobPart* CodeBlob::part_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(parts, address, {}, &BlobPart::begin);
    return after != parts.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

const BlobReader::NameAndKind& BlobReader::name_at(uint64_t name_address) {
    if (const auto found = names_.find(name_address); found != names_.end()) {
        return found->second;
    }
    if (names_.size() > 10'000) {  // Only torn headers make so many.
        names_.clear();
    }
    const std::string name = common_stub_name(memory_.text(name_address));
    return names_[name_address] = {name, kind_of(name)};
}

std::string_view BlobReader::after_block_header(std::string_view bytes) const {
    return bytes.substr(std::min<size_t>(bytes.size(), vm_.layout.heap.block_header_size));
}

BlockHeader BlobReader::parse(uint64_t block, std::string_view bytes) {
    const BlobLayout& fields = vm_.layout.blob;
    const uint64_t start = block + vm_.layout.heap.block_header_size;
    const std::string_view blob = after_block_header(bytes);
    const uint64_t size = fields.size.from(blob);
    const uint64_t begin = fields.code_begin.from(blob, start) - start;
    const uint64_t end = fields.code_end.from(blob, start) - start;
    if (vm_.layout.heap.block_is_used.from(bytes) == 0 || size > largest_blob || begin >= end || end > size) {
        return {};
    }
    const uint64_t name = fields.name.from(blob);
    const BlobKind kind = name_at(name).kind;
    if (kind == BlobKind::buffer) {
        return {};
    }
    const uint32_t compile_id = is_java_code(kind) ? fields.compile_id.from(blob) : 0;
    return {name, start + begin, uint32_t(end - begin), compile_id, kind};
}

bool BlobReader::is_entrant(std::string_view bytes) const {
    // not_installed is -1 and in_use is 0, and later states are positive (code/compiledMethod.hpp up to
    // JDK 21).
    return int8_t(vm_.layout.blob.state.from(after_block_header(bytes))) <= 0;
}

uint64_t BlobReader::method_address(std::string_view bytes) const {
    return vm_.layout.blob.method.from(after_block_header(bytes));
}

std::shared_ptr<CodeBlob> BlobReader::copy(uint64_t block, const BlockHeader& header,
                                           const MethodFinder& find_method, Inlined inlined) {
    std::string bytes(header_size(), '\0');
    const auto holds_that_code = [&] {
        return memory_.read_some(block, bytes) != 0 && parse(block, bytes) == header;
    };
    if (!holds_that_code()) {
        return nullptr;
    }
    const BlobLayout& fields = vm_.layout.blob;
    const std::string_view object = after_block_header(bytes);
    const uint64_t start = block + vm_.layout.heap.block_header_size;
    const uint64_t frame_words = fields.frame_words.from(object);
    const uint64_t frame_complete = fields.frame_complete.from(object);

    auto blob = std::make_shared<CodeBlob>();
    blob->kind = header.kind;
    blob->code_begin = header.code_begin;
    blob->code = memory_.bytes(header.code_begin, header.code_size).value_or("");
    blob->frame_bytes = frame_words < (1 << 20) ? 8 * frame_words : 0;
    blob->frame_complete = frame_complete < header.code_size ? frame_complete : 0;
    if (blob->is_java()) {
        blob->method_address = method_address(bytes);
        blob->method = find_method(blob->method_address);
    } else {
        blob->name = name_of(header);
        blob->parts = header.kind == BlobKind::interpreter ? read_codelets(header) : read_stubs(header);
    }
    if (header.kind == BlobKind::method) {
        blob->deopt_handler = fields.deopt_handler.from(object, start);
        blob->method_handle_deopt_handler = fields.method_handle_deopt_handler.from(object, start);
        blob->is_entered_in_loop = fields.entry_bytecode && int32_t(fields.entry_bytecode.from(object)) >= 0;
        blob->original_pc_offset = fields.original_pc_offset.from(object);
        read_scopes(block, bytes, inlined == Inlined::methods ? find_method : MethodFinder{}, *blob);
    }
    return !blob->code.empty() && holds_that_code() ? blob : nullptr;
}

void BlobReader::read_scopes(uint64_t block, std::string_view bytes, const MethodFinder& find_method,
                             CodeBlob& blob) const {
    const BlobLayout& fields = vm_.layout.blob;
    const std::string_view object = after_block_header(bytes);
    const uint64_t start = block + vm_.layout.heap.block_header_size;
    const uint64_t limit = largest_debug_data(
        uint32_t(fields.code_end.from(object, start) - fields.code_begin.from(object, start)));
    const auto between = [&](const BlobAddress& begin, const BlobAddress& end) {
        const uint64_t size = end.from(object, start) - begin.from(object, start);
        return size <= limit ? memory_.bytes(begin.from(object, start), size).value_or("") : "";
    };

    const std::string table = between(fields.records_begin, fields.records_end);
    std::vector<ScopeRecord> records;
    for (size_t at = 0; at < table.size(); at += fields.record_size) {
        const std::string_view record = std::string_view{table}.substr(at);
        // The lowest flag is PcDesc::PCDESC_reexecute.
        records.push_back({uint32_t(fields.record_pc.from(record)),
                           uint32_t(fields.record_scope.from(record)),
                           (fields.record_flags.from(record) & 1) != 0});
    }
    blob.scopes =
        decode_scopes(records, between(fields.scopes_begin, fields.scopes_end), vm_.layout.numbers_skip_zero);

    // The metadata has classes too, so only the entries that scopes name are taken for methods.
    std::vector<bool> is_method;
    for (const Scope& scope : blob.scopes.scopes) {
        is_method.resize(std::max<size_t>(is_method.size(), scope.method + 1));
        is_method[scope.method] = true;
    }
    if (8 * is_method.size() > limit) {
        blob.scopes = {};
        return;
    }
    const std::string metadata =
        memory_.bytes(fields.metadata.from(object, start), 8 * is_method.size()).value_or("");
    blob.scope_methods.assign(is_method.size(), {});
    for (size_t index = 0; index < is_method.size(); index++) {
        if (is_method[index]) {
            const auto address = load<uint64_t>(metadata, 8 * index);
            blob.scope_methods[index] = {address, find_method ? find_method(address) : nullptr};
        }
    }
}

std::vector<BlobPart> BlobReader::read_codelets(const BlockHeader& header) const {
    const CachedMemory memory{memory_};
    const BlobLayout& fields = vm_.layout.blob;
    const uint64_t queue = fields.interpreter.read(memory);
    uint64_t codelet = fields.codelets_begin.read(memory, queue);
    const uint64_t end = codelet + fields.codelets_size.read(memory, queue);
    std::vector<BlobPart> parts;
    while (codelet < end && header.contains(codelet) && parts.size() < most_parts) {
        const uint64_t size = fields.codelet_size.read(memory, codelet);
        if (size == 0 || size > header.code_size) {
            break;
        }
        parts.push_back(
            {codelet, codelet + size, memory.text(fields.codelet_description.read(memory, codelet))});
        codelet += size;
    }
    return parts;
}

std::vector<BlobPart> BlobReader::read_stubs(const BlockHeader& header) {
    if (name_of(header) == dispatch_chunk_name) {
        return dispatch_stubs_in(memory_.bytes(header.code_begin, header.code_size).value_or(""),
                                 header.code_begin);
    }
    if (header.kind != BlobKind::stub_group && name_of(header) != "MethodHandles adapters") {
        return {};
    }
    return stubs_.between(header.code_begin, header.code_begin + header.code_size);
}

}  // namespace perf_java::hotspot

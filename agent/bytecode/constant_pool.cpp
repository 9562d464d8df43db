#include "agent/bytecode/constant_pool.h"

#include <array>

namespace perf_java::bytecode {
namespace {

enum ConstantTag : uint8_t {
    utf8_tag = 1,
    long_tag = 5,
    double_tag = 6,
    class_tag = 7,
    field_tag = 9,
    method_tag = 10,
    interface_method_tag = 11,
    name_and_type_tag = 12,
    invoke_dynamic_tag = 18,
};

/// By tag. A text has a length of its own.
constexpr std::array<uint8_t, 21> constant_sizes{0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4,
                                                 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

}  // namespace

bool ConstantPool::read(Reader& reader, uint32_t count) {
    const std::string_view start = reader.rest();
    while (constants_.size() < count && reader.ok()) {
        const std::string_view constant = reader.rest();
        const uint8_t tag = reader.u1();
        if (tag != utf8_tag && (tag >= constant_sizes.size() || constant_sizes[tag] == 0)) {
            return false;
        }
        reader.take(tag == utf8_tag ? reader.u2() : constant_sizes[tag]);
        constants_.push_back(reader.since(constant));
        if (tag == long_tag || tag == double_tag) {
            constants_.emplace_back();
        }
    }
    original_ = reader.since(start);
    next_number_ = count;
    return reader.ok() && constants_.size() == count;
}

Reader ConstantPool::fields(uint32_t number, uint8_t tag) const {
    const bool fits = number < constants_.size() && constants_[number].starts_with(static_cast<char>(tag));
    return Reader{fits ? constants_[number].substr(1) : std::string_view{}};
}

std::string_view ConstantPool::text(uint32_t number) const {
    Reader reader = fields(number, utf8_tag);
    return reader.take(reader.u2());
}

std::string_view ConstantPool::class_name(uint32_t number) const {
    return text(fields(number, class_tag).u2());
}

MemberName ConstantPool::member(uint32_t number) const {
    for (const uint8_t tag : {field_tag, method_tag, interface_method_tag, invoke_dynamic_tag}) {
        Reader reference = fields(number, tag);
        const uint16_t holder = reference.u2();
        Reader name_and_type = fields(reference.u2(), name_and_type_tag);
        if (reference.ok()) {
            return {tag == invoke_dynamic_tag ? "" : class_name(holder), text(name_and_type.u2()),
                    text(name_and_type.u2())};
        }
    }
    return {};
}

uint16_t ConstantPool::add(const Writer& constant) {
    const auto [entry, is_new] = added_numbers_.try_emplace(constant.bytes, next_number_);
    if (is_new) {
        added_.put(constant.bytes);
        ++next_number_;
    }
    return entry->second;
}

uint16_t ConstantPool::add_text(std::string_view text) {
    return add(Writer{}.u1(utf8_tag).u2(text.size()).put(text));
}

uint16_t ConstantPool::add_class(std::string_view name) {
    return add(Writer{}.u1(class_tag).u2(add_text(name)));
}

uint16_t ConstantPool::add_method(const MemberName& method) {
    const uint16_t holder = add_class(method.class_name);
    const uint16_t name = add_text(method.name);
    const uint16_t name_and_type =
        add(Writer{}.u1(name_and_type_tag).u2(name).u2(add_text(method.descriptor)));
    return add(Writer{}.u1(method_tag).u2(holder).u2(name_and_type));
}

void ConstantPool::write(Writer& writer) const {
    writer.u2(next_number_).put(original_).put(added_.bytes);
}

}  // namespace perf_java::bytecode

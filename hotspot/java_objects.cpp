#include "hotspot/java_objects.h"

#include <bit>

#include "hotspot/java_method.h"
#include "hotspot/number_stream.h"

namespace perf_java::hotspot {
namespace {

constexpr uint32_t longest_thread_name = 1024;

struct DeclaredField {
    uint32_t name_index;
    uint32_t offset;
};

/// Up to JDK 20: six 16-bit numbers for each field. The second is the name, and the last two hold the offset
/// above two tag bits (FieldInfo::FieldOffset and FIELDINFO_TAG_SIZE in oops/fieldInfo.hpp).
std::vector<DeclaredField> fields_from_tuples(std::string_view bytes, size_t count) {
    std::vector<DeclaredField> fields;
    for (size_t at = 0; at < bytes.size() && fields.size() < count; at += 12) {
        fields.push_back({load<uint16_t>(bytes, at + 2), load<uint32_t>(bytes, at + 8) >> 2});
    }
    return fields;
}

/// From JDK 21: two counts, then for each field its name, signature, offset, access and flags. Three of the
/// flags (initialized, generic, contended) each announce one more number (FieldInfoStream and
/// FieldFlags::_optional_item_bit_mask in oops/fieldInfo.hpp).
std::vector<DeclaredField> fields_from_stream(std::string_view bytes) {
    NumberStream stream{bytes, 0, true};
    const uint32_t count = stream.number();
    stream.number();
    std::vector<DeclaredField> fields;
    while (fields.size() < count && stream.is_good()) {
        const uint32_t name = stream.number();
        stream.number();
        fields.push_back({name, stream.number()});
        stream.number();
        for (int extra = std::popcount(stream.number() & 0b10101); extra > 0; extra--) {
            stream.number();
        }
    }
    return fields;
}

/// 0 if the class declares no such field.
uint64_t field_offset(const Memory& memory, const Layout& layout, uint64_t klass, std::string_view name) {
    const ObjectLayout& object = layout.object;
    const uint64_t array =
        (object.field_stream ? object.field_stream : object.field_tuples).read(memory, klass);
    const uint64_t size = uint16_t(object.array_length.read(memory, array)) * (object.field_stream ? 1 : 2);
    const std::string bytes = memory.bytes(array + object.array_data.offset, size).value_or("");
    const uint64_t symbols = object.class_pool.read(memory, klass) + layout.method.pool_size;
    for (const DeclaredField& field :
         object.field_stream ? fields_from_stream(bytes)
                             : fields_from_tuples(bytes, object.field_count.read(memory, klass))) {
        if (read_symbol(memory, layout.method, memory.word(symbols + 8 * uint64_t{field.name_index})) ==
            name) {
            return field.offset;
        }
    }
    return 0;
}

void append_modified_utf8(std::string& text, uint16_t unit) {
    if (unit < 0x80) {
        text += char(unit);
        return;
    }
    if (unit < 0x800) {
        text += char(0xc0 | unit >> 6);
    } else {
        text += char(0xe0 | unit >> 12);
        text += char(0x80 | (unit >> 6 & 0x3f));
    }
    text += char(0x80 | (unit & 0x3f));
}

}  // namespace

std::optional<JavaObjects> JavaObjects::open(const Memory& memory, const Vm& vm) {
    const ObjectLayout& object = vm.layout.object;
    const uint64_t string_class = object.string_class.read(memory);
    JavaObjects objects;
    objects.name_offset_ = field_offset(memory, vm.layout, object.thread_class.read(memory), "name");
    objects.value_offset_ = field_offset(memory, vm.layout, string_class, "value");
    objects.coder_offset_ = field_offset(memory, vm.layout, string_class, "coder");
    if (objects.name_offset_ == 0 || objects.value_offset_ == 0) {
        return std::nullopt;
    }

    const auto is_on = [&](std::string_view flag) { return vm.flag(memory, flag).value_or(false); };
    const bool has_narrow_classes = vm.flag(memory, "UseCompressedClassPointers").value_or(true);
    // The length follows the 8-byte mark word and the pointer to the class, which compact headers put into
    // the mark word (arrayOopDesc::length_offset_in_bytes and base_offset_in_bytes in oops/arrayOop.hpp).
    objects.array_length_offset_ = is_on("UseCompactObjectHeaders") ? 8 : has_narrow_classes ? 12 : 16;
    objects.array_data_offset_ = objects.array_length_offset_ + 4;
    // Elements began on a word's boundary until JDK 23, which also moved debug data out of the code cache.
    if (!vm.layout.blob.records_begin.pointer) {
        objects.array_data_offset_ = (objects.array_data_offset_ + 7) / 8 * 8;
    }
    objects.references_are_narrow_ = is_on("UseCompressedOops");
    objects.narrow_base_ = object.narrow_base.read(memory);
    objects.narrow_shift_ = object.narrow_shift.read(memory) % 64;
    objects.references_are_coloured_ =
        is_on("UseZGC") && object.z_load_shift && vm.flag(memory, "ZGenerational").value_or(true);
    return objects;
}

/// Generational ZGC has its colour in the low 16 bits. On x86-64 the address begins right after the one of
/// the bits 12 to 15 that is set, and elsewhere at bit 16 (ZPointerLoadShiftTable in gc/z/zAddress.hpp).
uint64_t JavaObjects::without_colour(uint64_t reference) const {
    if (!references_are_coloured_) {
        return reference;
    }
#if defined(__x86_64__)
    return reference >> (13 + std::countr_zero((reference >> 12) | 8));
#else
    return reference >> 16;
#endif
}

uint64_t JavaObjects::read_reference(const Memory& memory, uint64_t field) const {
    if (!references_are_narrow_) {
        return without_colour(memory.word(field));
    }
    const uint64_t narrow = memory.value<uint32_t>(field);
    return narrow == 0 ? 0 : narrow_base_ + (narrow << narrow_shift_);
}

std::string JavaObjects::thread_name(const Memory& memory, uint64_t thread) const {
    const uint64_t string = read_reference(memory, without_colour(thread) + name_offset_);
    const uint64_t array = read_reference(memory, string + value_offset_);
    // 0 is Latin-1 and 1 is UTF-16 (java_lang_String::Coder in classfile/javaClasses.hpp).
    const uint8_t coder = coder_offset_ == 0 ? 1 : memory.value<uint8_t>(string + coder_offset_);
    const auto length = memory.value<uint32_t>(array + array_length_offset_);
    if (coder > 1 || length > longest_thread_name) {
        return {};
    }
    const std::string bytes =
        memory.bytes(array + array_data_offset_, coder_offset_ == 0 ? 2 * length : length).value_or("");
    std::string name;
    for (size_t at = 0; at < bytes.size(); at += 1 + coder) {
        const uint16_t unit = coder == 0 ? load<uint8_t>(bytes, at) : load<uint16_t>(bytes, at);
        if (unit == 0) {
            return {};
        }
        append_modified_utf8(name, unit);
    }
    return clean_name(name);
}

}  // namespace perf_java::hotspot

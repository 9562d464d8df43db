#include "hotspot/java_classes.h"

#include <bit>

#include "hotspot/java_method.h"
#include "hotspot/number_stream.h"

namespace perf_java::hotspot {
namespace {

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

/// From JDK 21: two counts, then for each field its name, signature, offset, access and flags. Some of the
/// flags each announce one more number (FieldInfoReader::read_field_info in oops/fieldInfo.inline.hpp).
std::vector<DeclaredField> fields_from_stream(std::string_view bytes, uint32_t flags_with_number) {
    NumberStream stream{bytes, 0, true};
    const uint32_t count = stream.number();
    stream.number();
    std::vector<DeclaredField> fields;
    while (fields.size() < count && stream.is_good()) {
        const uint32_t name = stream.number();
        stream.number();
        fields.push_back({name, stream.number()});
        stream.number();
        for (int extra = std::popcount(stream.number() & flags_with_number); extra > 0; extra--) {
            stream.number();
        }
    }
    return fields;
}

}  // namespace

std::string JavaClasses::name(uint64_t klass) const {
    return read_symbol(memory_, layout_.method, layout_.method.class_name.read(memory_, klass));
}

bool JavaClasses::is_linked(uint64_t klass) const {
    // InstanceKlass::ClassState
    constexpr uint8_t least_linked_state = 2;
    return uint8_t(layout_.object.class_state.read(memory_, klass)) >= least_linked_state;
}

uint64_t JavaClasses::declared_offset(uint64_t klass, std::string_view field) const {
    const ObjectLayout& object = layout_.object;
    const uint64_t array =
        (object.field_stream ? object.field_stream : object.field_tuples).read(memory_, klass);
    const uint64_t size = uint16_t(object.array_length.read(memory_, array)) * (object.field_stream ? 1 : 2);
    const std::string bytes = memory_.bytes(array + object.array_data.offset, size).value_or("");
    const uint64_t symbols = object.class_pool.read(memory_, klass) + layout_.method.pool_size;
    for (const DeclaredField& declared :
         object.field_stream ? fields_from_stream(bytes, object.field_flags_with_number)
                             : fields_from_tuples(bytes, object.field_count.read(memory_, klass))) {
        if (read_symbol(memory_, layout_.method, memory_.word(symbols + 8 * uint64_t{declared.name_index})) ==
            field) {
            return declared.offset;
        }
    }
    return 0;
}

uint64_t JavaClasses::field_offset(uint64_t klass, std::string_view field) const {
    constexpr int deepest_class = 8;
    uint64_t offset = 0;
    for (int depth = 0; offset == 0 && klass != 0 && depth < deepest_class; ++depth) {
        offset = declared_offset(klass, field);
        klass = layout_.object.super_class.read(memory_, klass);
    }
    return offset;
}

uint64_t JavaClasses::well_known(std::string_view class_name) const {
    constexpr uint64_t most_well_known = 200;
    for (uint64_t index = 0; index < most_well_known; ++index) {
        if (const uint64_t klass = layout_.object.object_class.read(memory_, 8 * index);
            name(klass) == class_name) {
            return klass;
        }
    }
    return 0;
}

}  // namespace perf_java::hotspot

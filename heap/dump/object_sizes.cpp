#include "heap/dump/object_sizes.h"

#include <bit>

#include "heap/dump/hidden_fields.h"
#include "heap/dump/instance_sizes.h"

namespace perf_java::heap {
namespace {

std::optional<uint64_t> unsafe_constant(const Census& census, const ClassTable& classes,
                                        std::string_view name) {
    for (const std::string_view class_name : {"jdk.internal.misc.Unsafe", "sun.misc.Unsafe"}) {
        const ClassIndex unsafe = classes.by_name(class_name);
        if (unsafe == no_class || classes[unsafe].record == nullptr) {
            continue;
        }
        for (const FieldRecord& field : classes[unsafe].record->statics) {
            if (census.symbol(field.name) == name && field.value != 0) {
                return field.value;
            }
        }
    }
    return std::nullopt;
}

/// Unsafe has its constants from JDK 7 on. Before, a 64-bit JVM compressed all of its pointers or none.
Layout layout_by_distances(const Census& census, const ClassTable& classes, Layout narrow) {
    Layout wide = narrow;
    wide.header_size = 16;
    wide.reference_size = 8;
    wide.array_base = 24;
    for (const Layout& layout : {narrow, wide}) {
        const InstanceSizes sizes = instance_sizes(census, classes, layout);
        if (sizes.confirmed >= 10 && sizes.confirmed * 4 >= sizes.measured * 3) {
            return layout;
        }
    }
    narrow.is_known = false;
    return narrow;
}

Layout layout_of(const Census& census, const ClassTable& classes) {
    Layout layout{.alignment = 1U << std::clamp(std::countr_zero(census.tally.id_bits), 3, 8),
                  .release = release_of(census, classes)};
    const uint64_t scale = unsafe_constant(census, classes, "ARRAY_OBJECT_INDEX_SCALE").value_or(0);
    const uint64_t base = unsafe_constant(census, classes, "ARRAY_BYTE_BASE_OFFSET").value_or(0);
    if ((scale == 4 || scale == 8) && base >= 12 && base <= 24) {
        layout.header_size = base >= 20 ? 16 : base >= 16 ? 12 : 8;
        layout.reference_size = scale;
        layout.array_base = base;
    } else if (census.header.id_size == 4 && census.tally.has_addresses()) {
        // Only a 32-bit JVM has such addresses. The old agent's numbers have 4 bytes in any.
        layout.header_size = 8;
        layout.array_base = 12;
    } else {
        layout = layout_by_distances(census, classes, layout);
    }
    layout.pointer_size = census.header.id_size == 4 && layout.header_size == 8 ? 4 : 8;
    return layout;
}

uint64_t bytes_of_arrays(const ArrayTally& tally, uint32_t element_size, const Layout& layout) {
    uint64_t bytes = tally.elements * element_size;
    for (size_t remainder = 0; remainder < tally.by_remainder.size(); ++remainder) {
        bytes += tally.by_remainder[remainder] *
                 (layout.array_size(element_size, remainder) - remainder * element_size);
    }
    return bytes;
}

}  // namespace

Layout measure(const Census& census, ClassTable& classes) {
    const Layout layout = layout_of(census, classes);
    const Tally& tally = census.tally;
    const std::vector<uint32_t> sizes = instance_sizes(census, classes, layout).sizes;
    for (ClassIndex index = 0; index < classes.size(); ++index) {
        HeapClass& type = classes[index];
        if (type.shape != Shape::instance) {
            type.bytes = bytes_of_arrays(type.shape == Shape::object_array
                                             ? tally.object_arrays.at(type.id)
                                             : tally.primitive_arrays[static_cast<size_t>(type.element)],
                                         layout.size_of(type.element), layout);
            continue;
        }
        type.instance_size = sizes[index];
        type.bytes = type.objects * type.instance_size;
    }
    HeapClass& class_class = classes[classes.of_classes()];
    for (const ClassRecord& record : tally.classes) {
        class_class.bytes += class_object_size(record, census, classes, layout) - class_class.instance_size;
    }
    return layout;
}

uint64_t class_object_size(const ClassRecord& record, const Census& census, const ClassTable& classes,
                           const Layout& layout) {
    FieldCounts statics;
    for (const FieldRecord& field : record.statics) {
        // HotSpot lists what else a class holds as statics with names such as <init_lock>, which JDK 8 spells
        // without the brackets.
        const std::string_view name = census.symbol(field.name);
        if (!name.empty() && !name.starts_with('<') && !(name == "init_lock" && layout.release <= 8)) {
            statics.add(field.type);
        }
    }
    return layout.aligned(classes[classes.of_classes()].instance_size + size_of_statics(statics, layout));
}

uint64_t stack_chunk_size(const HeapClass& type, uint32_t words, const Layout& layout) {
    // The frames are followed by a bit for each place that could hold a reference (InstanceStackChunkKlass).
    const uint64_t bits = uint64_t{words} * 8 / layout.reference_size;
    return layout.aligned(type.instance_size + (uint64_t{words} + (bits + 63) / 64) * 8);
}

}  // namespace perf_java::heap

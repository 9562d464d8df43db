#include "heap/dump/object_sizes.h"

#include <bit>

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

Layout layout_of(const Census& census, const ClassTable& classes) {
    const auto alignment =
        static_cast<uint32_t>(1 << std::clamp(std::countr_zero(census.tally.id_bits), 3, 8));
    const uint64_t scale = unsafe_constant(census, classes, "ARRAY_OBJECT_INDEX_SCALE").value_or(0);
    const uint64_t base = unsafe_constant(census, classes, "ARRAY_BYTE_BASE_OFFSET").value_or(0);
    if ((scale == 4 || scale == 8) && base >= 12 && base <= 24) {
        return {base >= 20   ? 16U
                : base >= 16 ? 12U
                             : 8U,
                static_cast<uint32_t>(scale), alignment, static_cast<uint32_t>(base)};
    }
    return census.header.id_size == 4 ? Layout{8, 4, alignment, 12, false}
                                      : Layout{12, 4, alignment, 16, false};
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
    for (ClassIndex index = 0; index < classes.size(); ++index) {
        HeapClass& type = classes[index];
        if (type.shape != Shape::instance) {
            type.bytes = bytes_of_arrays(type.shape == Shape::object_array
                                             ? tally.object_arrays.at(type.id)
                                             : tally.primitive_arrays[static_cast<size_t>(type.element)],
                                         layout.size_of(type.element), layout);
            continue;
        }
        uint64_t size = layout.header_size;
        for (const Field& field : type.fields) {
            size += layout.size_of(field.type);
        }
        type.instance_size = layout.aligned(size);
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
    uint64_t size = classes[classes.of_classes()].instance_size;
    for (const FieldRecord& field : record.statics) {
        // HotSpot lists what else a class holds as statics with names such as <init_lock>.
        const std::string_view name = census.symbol(field.name);
        size += name.empty() || name.starts_with('<') ? 0 : layout.size_of(field.type);
    }
    return layout.aligned(size);
}

uint64_t stack_chunk_size(const HeapClass& type, uint32_t words, const Layout& layout) {
    // The frames are followed by a bit for each place that could hold a reference (InstanceStackChunkKlass).
    const uint64_t bits = uint64_t{words} * 8 / layout.reference_size;
    return layout.aligned(type.instance_size + (uint64_t{words} + (bits + 63) / 64) * 8);
}

}  // namespace perf_java::heap

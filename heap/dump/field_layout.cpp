// A dump lists a class's fields but not their offsets, so this works out what HotSpot's placing of them
// costs.
//
// From JDK 15 on (classfile/fieldLayoutBuilder.cpp), a field goes into the smallest hole that fits it, in a
// superclass too. Less than 8 bytes then stay empty, so an instance is its header plus its fields, aligned.
// Only @Contended breaks that: padding surrounds such fields, and no subclass fills a hole before it.
//
// Before (ClassFileParser::layout_fields), each class starts at a multiple of the reference size and fills
// only the hole before its own longs. Four classes that add a byte each take 16 bytes, and not 4.
#include "heap/dump/field_layout.h"

#include <bit>

namespace perf_java::heap {
namespace {

/// The default of -XX:ContendedPaddingWidth.
constexpr uint64_t contended_padding = 128;

bool fills_holes(const Layout& layout) {
    return layout.release == 0 || layout.release >= 15;
}

uint64_t after_run(uint64_t offset, uint64_t count, uint64_t size) {
    return count == 0 ? offset : rounded_up(offset, size) + count * size;
}

uint64_t after_primitives(uint64_t offset, const FieldCounts& fields) {
    for (size_t rank = 0; rank < fields.primitives.size(); ++rank) {
        offset = after_run(offset, fields.primitives[rank], 8 >> rank);
    }
    return offset;
}

uint64_t after_primitives_and_references(uint64_t offset, const FieldCounts& fields, const Layout& layout) {
    return after_run(after_primitives(offset, fields), fields.references, layout.reference_size);
}

uint64_t after_references_and_primitives(uint64_t offset, const FieldCounts& fields, const Layout& layout) {
    return after_primitives(after_run(offset, fields.references, layout.reference_size), fields);
}

/// As `after_primitives_and_references`, but a hole before the longs takes smaller primitives or, failing
/// those, a reference. `offset` is a multiple of 4.
uint64_t after_filling_hole(uint64_t offset, FieldCounts fields, const Layout& layout) {
    uint32_t room = fields.primitives[0] > 0 && offset % 8 != 0 ? 4 : 0;
    for (size_t rank = 1; rank < fields.primitives.size(); ++rank) {
        const uint32_t size = 8 >> rank;
        const uint32_t taken = std::min(fields.primitives[rank], room / size);
        fields.primitives[rank] -= taken;
        room -= taken * size;
    }
    if (room == layout.reference_size && fields.references > 0) {
        --fields.references;
    }
    return after_primitives_and_references(offset, fields, layout);
}

Extent extended_before_15(const Extent& super, const OwnFields& fields, const Layout& layout) {
    const uint64_t class_padding = fields.is_contended ? contended_padding : 0;
    uint64_t end = super.size + class_padding;
    end = fields.has_fixed_offsets ? after_references_and_primitives(end, fields.plain, layout)
                                   : after_filling_hole(end, fields.plain, layout);
    if (fields.contended.bytes(layout) > 0) {
        end = after_primitives_and_references(end + contended_padding, fields.contended, layout) +
              contended_padding;
    }
    return {rounded_up(end + class_padding, layout.reference_size)};
}

/// Where fields end that follow a padding of their own class.
uint64_t after_padding(uint64_t offset, const FieldCounts& fields, const Layout& layout) {
    return layout.release >= 27 ? after_filling_hole(offset + contended_padding, fields, layout)
                                : after_primitives_and_references(offset + contended_padding, fields, layout);
}

/// Each subclass of a class with padding has its fields behind a padding again.
Extent extended_behind_padding(const Extent& super, const FieldCounts& fields, const Layout& layout) {
    const uint64_t start = super.padded_from + contended_padding;
    if (fields.bytes(layout) == 0) {
        return {start, super.padded_from, super.ends_with_reference};
    }
    // From JDK 25 on, the references of a class stay next to those of its superclass.
    if (super.ends_with_reference && layout.release >= 25) {
        const uint64_t middle = after_run(start, fields.references, layout.reference_size);
        const uint64_t end = layout.release >= 28 && fields.references > 0
                                 ? after_filling_hole(middle, {fields.primitives}, layout)
                                 : after_primitives(middle, fields);
        return {end, end, after_primitives(0, fields) == 0};
    }
    const uint64_t end = after_primitives_and_references(start, fields, layout);
    return {end, end, fields.references > 0};
}

Extent extended_from_15(const Extent& super, const OwnFields& fields, const Layout& layout) {
    if (super.padded_from != 0) {
        return extended_behind_padding(super, fields.plain, layout);
    }
    const bool has_group = fields.contended.bytes(layout) > 0;
    uint64_t end = super.size + fields.plain.bytes(layout);
    if (!fields.is_contended && !has_group) {
        return {end};
    }
    end = fields.is_contended ? after_padding(super.size, fields.plain, layout)
                              : rounded_up(end, fields.plain.references > 0 ? layout.reference_size : 1);
    end = has_group ? after_padding(end, fields.contended, layout) : end;
    return {end + contended_padding, end, (has_group ? fields.contended : fields.plain).references > 0};
}

}  // namespace

void FieldCounts::add(ValueType type) {
    ++(type == ValueType::object ? references : primitives[3 - std::countr_zero(value_size(type, 0))]);
}

uint64_t FieldCounts::bytes(const Layout& layout) const {
    return after_primitives(0, *this) + uint64_t{references} * layout.reference_size;
}

Extent extended(const Extent& super, const OwnFields& fields, const Layout& layout) {
    return fills_holes(layout) ? extended_from_15(super, fields, layout)
                               : extended_before_15(super, fields, layout);
}

uint64_t size_of_statics(const FieldCounts& statics, const Layout& layout) {
    // Only from JDK 28 on do statics fill the hole before their longs.
    return layout.release == 0 || layout.release >= 28 ? statics.bytes(layout)
                                                       : after_references_and_primitives(0, statics, layout);
}

}  // namespace perf_java::heap

#pragma once

#include "heap/dump/class_table.h"

namespace perf_java::heap {

/// How the JVM laid its objects out.
struct Layout {
    uint32_t header_size = 12;
    uint32_t reference_size = 4;
    uint32_t alignment = 8;
    /// Where the elements of a byte[] begin.
    uint32_t array_base = 16;
    /// False if the dump does not tell, and these are the likeliest.
    bool is_known = true;

    uint64_t aligned(uint64_t size) const { return (size + alignment - 1) & ~uint64_t{alignment - 1}; }
    uint32_t size_of(ValueType type) const { return value_size(type, reference_size); }
    uint64_t array_size(uint32_t element_size, uint64_t length) const {
        return aligned(((array_base + element_size - 1) & ~(element_size - 1)) + length * element_size);
    }
};

/// Finds the layout, and sets the `instance_size` and the `bytes` of every class.
Layout measure(const Census& census, ClassTable& classes);

/// The size of a class's own object, which holds its static fields.
uint64_t class_object_size(const ClassRecord& record, const Census& census, const ClassTable& classes,
                           const Layout& layout);

/// The size of a jdk.internal.vm.StackChunk whose field `size` is `words`.
uint64_t stack_chunk_size(const HeapClass& type, uint32_t words, const Layout& layout);

}  // namespace perf_java::heap

#pragma once

#include "heap/dump/records.h"

namespace perf_java::heap {

/// `unit` is a power of two.
constexpr uint64_t rounded_up(uint64_t size, uint64_t unit) {
    return (size + unit - 1) & ~(unit - 1);
}

/// How the JVM laid its objects out.
struct Layout {
    uint32_t header_size = 12;
    uint32_t reference_size = 4;
    uint32_t alignment = 8;
    /// Where the elements of a byte[] begin.
    uint32_t array_base = 16;
    /// False if the dump does not tell, and these are the likeliest.
    bool is_known = true;
    /// Of the JVM's own pointers.
    uint32_t pointer_size = 8;
    /// The oldest JDK that has the dump's core classes, or 0 if it lacks them.
    int release = 0;

    uint64_t aligned(uint64_t size) const { return rounded_up(size, alignment); }
    uint32_t size_of(ValueType type) const { return value_size(type, reference_size); }
    uint64_t array_size(uint32_t element_size, uint64_t length) const {
        return aligned(rounded_up(array_base, element_size) + length * element_size);
    }
};

}  // namespace perf_java::heap

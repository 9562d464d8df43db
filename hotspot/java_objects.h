#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// Reads a thread's name from the Java heap: Thread.name, then String.value, then the array's elements.
///
/// VmStructs describes no Java fields, so their offsets come from each class's own table of fields. The JVM's
/// flags tell how large an array's header is, and whether a reference is compressed or coloured.
class JavaObjects {
public:
    /// Nothing until the JVM has loaded Thread and String, or if their fields cannot be found.
    static std::optional<JavaObjects> open(const Memory& memory, const Vm& vm);

    /// `thread` is an uncompressed reference to a java.lang.Thread. Empty unless the name looks like one.
    std::string thread_name(const Memory& memory, uint64_t thread) const;

private:
    uint64_t without_colour(uint64_t reference) const;
    uint64_t read_reference(const Memory& memory, uint64_t field) const;

    uint64_t name_offset_ = 0;
    uint64_t value_offset_ = 0;
    /// 0 in JDK 8, whose strings are always UTF-16.
    uint64_t coder_offset_ = 0;
    uint64_t array_length_offset_ = 0;
    uint64_t array_data_offset_ = 0;
    bool references_are_narrow_ = false;
    uint64_t narrow_base_ = 0;
    uint64_t narrow_shift_ = 0;
    bool references_are_coloured_ = false;
};

}  // namespace perf_java::hotspot

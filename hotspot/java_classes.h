#pragma once

#include <string>
#include <string_view>

#include "hotspot/layout.h"

namespace perf_java::hotspot {

/// Reads HotSpot's records of classes, each of which is given as its Klass*.
class JavaClasses {
public:
    JavaClasses(const Memory& memory, const Layout& layout) : memory_{memory}, layout_{layout} {}

    /// Such as "java/lang/Thread". Empty if it cannot be read.
    std::string name(uint64_t klass) const;

    bool is_linked(uint64_t klass) const;

    /// Where the class, or one that it extends, has this field. 0 if none has. VmStructs describes no Java
    /// fields, so this comes from each class's own table.
    uint64_t field_offset(uint64_t klass, std::string_view field) const;

    /// One of those that HotSpot loads at its start, or 0.
    uint64_t well_known(std::string_view class_name) const;

private:
    uint64_t declared_offset(uint64_t klass, std::string_view field) const;

    const Memory& memory_;
    const Layout& layout_;
};

}  // namespace perf_java::hotspot

#pragma once

#include "heap/dump/class_table.h"
#include "heap/dump/layout.h"

namespace perf_java::heap {

/// The size of an instance of each class under one layout, and how well the dump's addresses bear it out.
struct InstanceSizes {
    /// By ClassIndex.
    std::vector<uint32_t> sizes;
    /// The classes that have a distance from an instance to the next object.
    size_t measured = 0;
    /// Those of them whose least distance is just the size that their fields give.
    size_t confirmed = 0;
};

InstanceSizes instance_sizes(const Census& census, const ClassTable& classes, const Layout& layout);

}  // namespace perf_java::heap

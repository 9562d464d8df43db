#pragma once

#include <span>

#include "attach/find/jvm.h"
#include "heap/findings/report.h"

/// Upper bounds on the size of a dump. It is larger than the heap: a reference takes 8 bytes in it, an
/// instance or an array of references 25 more, and an array of numbers 18 more (services/heapDumper.cpp).
namespace perf_java::heap {

/// From the memory that the process has touched. It costs the JVM nothing, and is loose.
uint64_t dump_bound_from_memory(const Jvm& jvm);

uint64_t dump_bound_from_histogram(std::span<const ClassRow> classes);

/// From JDK 22 on, the objects go to part files first, even with one thread. Each is removed only once it has
/// been copied into the dump (DumpMerger), so the dump is there up to twice.
inline bool writes_part_files(const Jvm& jvm) {
    return jvm.version >= 22 || jvm.version == 0;
}

}  // namespace perf_java::heap

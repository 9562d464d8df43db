#pragma once

#include "attach/find/jvm.h"
#include "heap/live/pause.h"

namespace perf_java::heap {

/// An upper estimate of the memory that a full collection touches for the first time.
uint64_t memory_for_collection(JvmCounters counters, bool is_pretouched);

/// `wanted`, unless that takes a collection for which the kernel might kill the JVM. It then warns, and gives
/// the choice that takes none.
Objects affordable_objects(const Jvm& jvm, Objects wanted);

}  // namespace perf_java::heap

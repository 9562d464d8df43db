#pragma once

#include <functional>

#include "formats/hprof/sections.h"
#include "os/fd.h"

namespace perf_java::hprof {

/// The objects of HEAP DUMP.
struct HeapDump {
    /// A dump that the JVM has written.
    Fd file;
    /// Where the object with this id in `file` was allocated.
    std::function<TraceNumber(uint64_t object)> trace_of;
};

}  // namespace perf_java::hprof

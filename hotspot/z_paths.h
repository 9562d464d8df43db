#pragma once

#include "hotspot/vm.h"
#include "protocol/heap_paths.h"

namespace perf_java::hotspot {

/// For protocol/z_references.h. All 0 under any other collector. The JVM must have started.
ZPaths find_z_paths(const Memory& memory, const Vm& vm);

}  // namespace perf_java::hotspot

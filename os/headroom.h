#pragma once

#include "os/cgroups.h"
#include "os/process_status.h"

namespace perf_java {

/// What a process has left of three things, each under the limit that it would meet first.
struct Headroom {
    Supply threads;
    Supply descriptors;
    /// In bytes.
    Supply memory;
    /// False if its cgroups are out of the caller's sight, and so their limits.
    bool sees_cgroups = false;
};

/// Needs no more than any user may read.
Headroom read_headroom(const ProcessStatus& process);
Supply read_memory_headroom(const ProcessStatus& process);

}  // namespace perf_java

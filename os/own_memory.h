#pragma once

#include "os/cgroups.h"

/// perf-java often runs in the JVM's container, and so under the JVM's memory limit. The kernel answers a
/// full cgroup by killing its largest process or, as Kubernetes sets it up, all of them.
namespace perf_java {

/// What this process may still take: under its cgroups' limits, its limit on addresses, and the host's
/// memory.
Supply free_memory();

/// `wanted` bytes for a buffer, or a quarter of the free memory, in whole mebibytes, if that is less.
uint64_t fitting_buffer_bytes(uint64_t wanted);

/// Gives this process, and those that it starts from now on, the highest score for being killed when memory
/// runs out. A large process whose own score is nearly as high still comes first.
void be_killed_first();

}  // namespace perf_java

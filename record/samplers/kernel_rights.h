#pragma once

#include <sys/types.h>

#include <optional>

#include "os/error.h"

/// What the kernel lets this program sample, found by opening a counter that is switched off.
namespace perf_java {

/// Whether perf may take samples in the kernel: as root, with CAP_PERFMON, or at a perf_event_paranoid
/// below 2.
bool may_sample_kernel();

bool has_hardware_counters();

/// The error for a seccomp filter that forbids all sampling, which every child inherits.
std::optional<Error> sampling_filter();

/// Why not even the user code of that process may be sampled. 0 stands for this one.
std::optional<Error> sampling_obstacle(pid_t pid);

}  // namespace perf_java

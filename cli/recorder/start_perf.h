#pragma once

#include <sys/types.h>

#include <memory>

#include "cli/recorder/perf_process.h"
#include "cli/recorder/record_options.h"

namespace perf_java {

/// Starts perf on a process and its children to come, and returns once it samples. With `snapshots` the
/// samples carry registers and stack bytes, and otherwise frame-pointer chains. Throws perf's failure with
/// its fix.
std::unique_ptr<PerfProcess> start_perf(pid_t pid, const RecordOptions& options, bool snapshots);

}  // namespace perf_java

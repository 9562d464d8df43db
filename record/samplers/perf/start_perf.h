#pragma once

#include <sys/types.h>

#include <memory>

#include "record/record_options.h"
#include "record/samplers/perf/perf_process.h"

namespace perf_java {

struct StartedPerf {
    std::unique_ptr<PerfProcess> process;
    /// False if its output lacks the threads and mappings that were there before it.
    bool describes_process = true;
};

/// Starts perf on a process and its children to come, and returns once it samples. With `snapshots` the
/// samples carry registers and stack bytes, and otherwise frame-pointer chains. Throws perf's failure with
/// its fix.
StartedPerf start_perf(pid_t pid, const RecordOptions& options, bool snapshots);

}  // namespace perf_java

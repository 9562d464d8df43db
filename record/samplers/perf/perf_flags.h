#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/record_options.h"
#include "record/samplers/perf/snapshot_sizes.h"

/// The flags of `perf record`: the user's own, and those that the recorder adds.
namespace perf_java {

/// What the user's own flags for `perf record` decide, and the recorder must therefore leave alone.
struct UserPerfFlags {
    /// -F. Unset if it is absent or "max".
    std::optional<int> frequency_hz;
    /// -F or -c
    bool sets_rate = false;
    /// The last -e.
    std::optional<std::string> event;
    /// Any flag is there that may change what is counted.
    bool chooses_what = false;
    bool sets_buffer = false;
    /// The value of --call-graph, such as "dwarf,16384". A bare -g decides nothing.
    std::optional<std::string> call_graph;
    bool sets_registers = false;
    /// -k, unless it names the monotonic clock.
    bool sets_other_clock = false;
};

/// Throws UsageError for a flag that would take perf's output or control channel away from the recorder.
UserPerfFlags parse_perf_flags(const std::vector<std::string>& words);

/// What one try at starting perf may change for the next.
struct PerfAttempt {
    /// Unset for frame-pointer chains.
    std::optional<SnapshotSizes> sizes;
    /// Set if every so many events are sampled, and not so many a second.
    std::optional<uint64_t> period;
    bool sees_kernel = true;
    /// Whether perf's output has the threads and mappings that were there before it.
    bool describes_process = true;
#if defined(__aarch64__)
    bool is_on_arm64 = true;
#else
    bool is_on_arm64 = false;
#endif
};

/// All the flags for recording a process and its children to come. Throws, naming the right that is missing,
/// if the event measures switches and this user may not sample them.
std::vector<std::string> perf_flags_for(pid_t pid, const RecordOptions& options, const PerfAttempt& attempt);

}  // namespace perf_java

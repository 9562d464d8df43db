#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perf_java {

/// What the user's own flags for `perf record` decide, and the recorder must therefore leave alone.
struct UserPerfFlags {
    /// -F. Unset if it is absent or "max".
    std::optional<int> frequency_hz;
    /// -F or -c
    bool sets_rate = false;
    /// The last -e.
    std::optional<std::string> event;
    bool sets_buffer = false;
    /// The value of --call-graph, such as "dwarf,16384". A bare -g decides nothing.
    std::optional<std::string> call_graph;
    /// -k, unless it names the monotonic clock.
    bool sets_other_clock = false;
};

/// Throws UsageError for a flag that would take perf's output or control channel away from the recorder.
UserPerfFlags parse_perf_flags(const std::vector<std::string>& words);

}  // namespace perf_java

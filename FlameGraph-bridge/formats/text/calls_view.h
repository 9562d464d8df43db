#pragma once

#include <string>

#include "formats/options.h"

/// The tables of a track that `counts_calls`.
namespace perf_java {

/// The methods, the callers of each, and the slow calls with their stacks. Throws for another track.
std::string calls_view(const Profile& profile, const WriteOptions& options);

/// For the summary: the first methods and slow calls.
std::string calls_sections(const Profile& profile, const WriteOptions& options);

/// The methods that were timed in both, by the change of their mean. Empty if there are none.
std::string latency_change_section(const Profile& before, const Profile& after, std::optional<int> limit);

/// "1.50 ms", or "-" for 0, which stands for a time that was not measured.
std::string call_time_text(uint64_t nanoseconds);

}  // namespace perf_java

#pragma once

#include <string>

#include "formats/options.h"
#include "formats/text/findings.h"

/// The tables of a track that `counts_calls`.
namespace perf_java {

namespace views {

/// The methods, the callers of each, and the slow calls with their stacks. Throws for another track.
CallsView calls_view(const Profile& profile, const WriteOptions& options);
std::string text_of(const CallsView& view);

/// The same findings. In a summary they are short, without callers and stacks.
CountedCalls counted_calls(const Profile& profile, const ViewOptions& options);
std::string calls_sections(const CountedCalls& calls, const Metric& metric);

}  // namespace views

/// "1.50 ms", or "-" for 0, which stands for a time that was not measured.
std::string call_time_text(uint64_t nanoseconds);

}  // namespace perf_java

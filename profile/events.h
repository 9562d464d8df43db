#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/event_name.h"
#include "profile/profile_info.h"

/// What the readers of perf.data and of its text must agree on about perf's events.
namespace perf_java {

/// The metrics of a perf recording: the samples, and the sum of their periods in the event's unit. The
/// samples come first for the clocks and cycles, and second for other events. Waits have only their
/// nanoseconds.
std::vector<Metric> perf_event_metrics(std::string_view event);

/// The warning for a recording with several events, when the user chose none.
std::string dropped_events_notice(std::string_view kept, const std::vector<std::string>& dropped);

[[noreturn]] void throw_no_such_event(std::string_view input, std::string_view wanted,
                                      const std::vector<std::string>& events);

std::string lost_samples_notice(uint64_t count);

}  // namespace perf_java

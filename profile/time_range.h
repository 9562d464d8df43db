#pragma once

#include <chrono>
#include <optional>

#include "profile/profile.h"

namespace perf_java {

/// [from, to), counted from the recording's start.
struct TimeRange {
    std::optional<std::chrono::nanoseconds> from;
    std::optional<std::chrono::nanoseconds> to;
};

/// Whether the sample's weight is its length, and its thread was not running.
bool is_measured_wait(const Profile& profile, size_t index);

/// The part of a profile with times that lies in the range.
///
/// A sample with a length keeps the same share of its nanoseconds as of its length. What is only counted goes
/// with its start.
///
/// A sample of `wall` or `offcpu` that is no measured wait is an estimate that stands for time around it, and
/// so may overlap one. A platform thread cannot have more time than the range, so its estimates shrink to
/// what its measured waits leave. If those alone are too long, they shrink to the range.
///
/// Calls go by their ends, and none is cut. A slow call is in the range that has its last nanosecond. Any
/// other sample keeps a whole number of its calls, and the same share of its times, so its mean stays.
Profile within(const Profile& profile, TimeRange range);

}  // namespace perf_java

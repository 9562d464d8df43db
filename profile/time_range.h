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

/// The part of a profile with times that lies in the range.
///
/// A sample with a length keeps the same share of its nanoseconds as of its length. What is only counted goes
/// with its start.
///
/// A wait is measured if its weight is its length and its thread was not running. Any other sample of `wall`
/// or `offcpu` is an estimate that stands for time around it, and so may overlap a measured wait. A platform
/// thread cannot have more time than the range, so its estimates shrink to what its measured waits leave.
/// If those alone are too long, they shrink to the range.
Profile within(const Profile& profile, TimeRange range);

}  // namespace perf_java

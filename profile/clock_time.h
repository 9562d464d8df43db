#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "profile/profile_info.h"

namespace perf_java {

/// A time as a log has it.
struct ClockTime {
    /// Only its year, month and day count. Unset for a bare time of day.
    std::optional<std::tm> date;
    std::chrono::nanoseconds time_of_day{};
    /// How far its zone is ahead of UTC. Unset for this program's own zone.
    std::optional<std::chrono::minutes> zone;
};

/// `14:03`, `14:03:07.250`, `2026-03-01 14:03:07,250`, `2026-03-01T14:03:07Z`, Tomcat's `01-Mar-2026
/// 14:03:07` or an access log's `[01/Mar/2026:14:03:07 +0100]`. Nothing for other text.
std::optional<ClockTime> parse_clock_time(std::string_view text);

/// How long after the recording's start that is, which may be negative. A bare time of day is on the day that
/// puts it nearest to the recording. Throws if the recording has no date.
std::chrono::nanoseconds offset_of(const ClockTime& time, const ProfileInfo& info);

/// A time since 1970 in this program's zone: `14:03:07.250`, and `2026-03-01 14:03:07 CET`.
std::string time_of_day_text(std::chrono::nanoseconds since_epoch);
std::string date_text(std::chrono::nanoseconds since_epoch);

}  // namespace perf_java

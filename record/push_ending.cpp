#include "record/push_ending.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"

namespace perf_java {

std::optional<std::string> PushEnding::reason_to_give_up(Time last_success, const StopRequestTimes& signals,
                                                         Time now) const {
    if (signals.last >= start && signals.last != signals.first_sigterm) {
        return "a signal ended the sending";
    }
    if (signals.first_sigterm && now >= *signals.first_sigterm + time_after_sigterm) {
        return fmt::format("{} s have passed since SIGTERM", time_after_sigterm.count());
    }
    if (now >= std::max(start, last_success) + patience) {
        return fmt::format("the recording has ended, and nothing got through for {:g} s",
                           in_seconds(patience));
    }
    return std::nullopt;
}

}  // namespace perf_java

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "os/stop_request.h"

namespace perf_java {

/// The sending that goes on after a recording. It lasts for as long as the server takes requests.
///
/// The signal that ended the recording does not end the sending, since it asks for the last profile. But
/// SIGTERM sets a limit: Kubernetes kills a pod 30 s after it, and what was lost would then go unsaid.
struct PushEnding {
    using Time = std::chrono::nanoseconds;
    static constexpr std::chrono::seconds time_after_sigterm{25};

    Time start{};
    /// For how long nothing may get through.
    Time patience{};

    /// Unset while the sending should go on.
    std::optional<std::string> reason_to_give_up(Time last_success, const StopRequestTimes& signals,
                                                 Time now) const;
};

}  // namespace perf_java

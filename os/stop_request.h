#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <optional>

namespace perf_java {

/// From now on Ctrl-C, SIGTERM and SIGHUP ask for a stop and do not end the program.
/// With `second_signal_ends`, a signal that comes two seconds or more after the first does end it.
void catch_stop_requests(bool second_signal_ends = false);

/// Catches stop requests while it lives, and then lets the signals do what they did before.
class StopRequestScope {
public:
    StopRequestScope();
    StopRequestScope(const StopRequestScope&) = delete;
    StopRequestScope& operator=(const StopRequestScope&) = delete;
    ~StopRequestScope();

private:
    std::array<struct sigaction, 3> earlier_{};
};

/// The signal that asked for a stop, or 0.
int stop_request();

/// By `monotonic_now`.
struct StopRequestTimes {
    /// Signals within two seconds of the first are copies of it, and do not count here.
    std::optional<std::chrono::nanoseconds> last;
    std::optional<std::chrono::nanoseconds> first_sigterm;
};
StopRequestTimes stop_request_times();

/// How many requests another process has sent. Those of a terminal, which go to the whole job, do not count.
unsigned direct_stop_requests();

}  // namespace perf_java

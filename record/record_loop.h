#pragma once

#include <chrono>
#include <ctime>
#include <functional>
#include <optional>

#include "os/clock.h"
#include "record/recorder.h"

namespace perf_java {

/// When a recording ends, and where it is cut into periods. Every JVM of one command shares it.
struct Schedule {
    std::optional<std::chrono::nanoseconds> duration;
    std::optional<std::chrono::nanoseconds> every;
    std::chrono::nanoseconds start = monotonic_now();
    std::chrono::system_clock::time_point start_date = std::chrono::system_clock::now();

    std::chrono::nanoseconds elapsed() const { return monotonic_now() - start; }
    /// Also true after Ctrl-C.
    bool is_over() const;
    /// Counts from 0.
    int64_t current_period() const { return every ? elapsed() / *every : 0; }
    std::time_t date_of(int64_t period) const;
};

/// Takes one period's samples, which may be none.
using Deliver = std::function<void(Profile profile, int64_t period)>;

/// Runs `recorder` until its target or the schedule ends. Calls `between_steps` several times a second.
void run_recording(Recorder& recorder, const Schedule& schedule, const Deliver& deliver,
                   const std::function<void()>& between_steps = {});

/// Such as "12 s of 30".
std::string describe_elapsed(const Schedule& schedule);

}  // namespace perf_java

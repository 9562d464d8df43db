#include "record/record_loop.h"

#include <fmt/core.h>

#include <utility>

#include "os/stop_request.h"

namespace perf_java {

bool Schedule::is_over() const {
    return stop_request() != 0 || (duration && elapsed() >= *duration);
}

std::time_t Schedule::date_of(int64_t period) const {
    return std::chrono::system_clock::to_time_t(start_date + period * every.value_or(std::chrono::seconds{}));
}

void run_recording(Recorder& recorder, const Schedule& schedule, const Deliver& deliver,
                   const std::function<void()>& between_steps) {
    int64_t period = schedule.current_period();
    while (recorder.pump() && !schedule.is_over()) {
        if (const int64_t now = schedule.current_period(); now != period) {
            deliver(recorder.take(), std::exchange(period, now));
        }
        if (between_steps) {
            between_steps();
        }
    }
    deliver(recorder.finish(), period);
}

std::string describe_elapsed(const Schedule& schedule) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(schedule.elapsed()).count();
    return schedule.duration ? fmt::format("{} s of {:g}", seconds, in_seconds(*schedule.duration))
                             : fmt::format("{} s", seconds);
}

}  // namespace perf_java

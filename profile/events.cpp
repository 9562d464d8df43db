#include "profile/events.h"

#include <fmt/core.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {

std::vector<Metric> perf_event_metrics(std::string_view event) {
    const Metric samples{"samples", "samples"};
    if (event == "offcpu" || event == "wall") {
        return {{std::string{event}, "nanoseconds"}};
    }
    if (is_wanted_event("cpu-clock", event) || is_wanted_event("task-clock", event)) {
        return {samples, {"cpu", "nanoseconds"}};
    }
    const Metric periods{event.empty() ? "period" : canonical_event(event), "events"};
    const bool is_cpu_time =
        event.empty() || is_wanted_event("cycles", event) || is_wanted_event("cpu-cycles", event);
    return is_cpu_time ? std::vector{samples, periods} : std::vector{periods, samples};
}

std::string dropped_events_notice(std::string_view kept, const std::vector<std::string>& dropped) {
    return fmt::format(
        "Kept the first event, {}, and dropped {}. Choose with -e (for stackcollapse, --event-filter).", kept,
        join(dropped, ", "));
}

void throw_no_such_event(std::string_view input, std::string_view wanted,
                         const std::vector<std::string>& events) {
    throw Error{fmt::format("There are no samples of the event '{}' in {}", wanted, input),
                fmt::format("Choose one that it has: {}.", join(events, ", "))};
}

std::string lost_samples_notice(uint64_t count) {
    return fmt::format("perf lost {} samples.", with_commas(count));
}

}  // namespace perf_java

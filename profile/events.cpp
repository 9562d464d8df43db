#include "profile/events.h"

#include <fmt/core.h>

#include "os/text.h"

namespace perf_java {

const Event& event_named(std::string_view name) {
    static const Metric samples{"samples", "samples"};
    static const Event events[] = {
        {"cpu", {"cpu-clock", "task-clock"}, Weighing::cpu_time, {samples, {"cpu", "nanoseconds"}}},
        // An input that does not name its event has perf's default.
        {"", {"cycles", "cpu-cycles"}, Weighing::cpu_time, {samples, {"", "events"}}},
        {"offcpu", {}, Weighing::blocked_time, {{"", "nanoseconds"}}},
        {"wall", {}, Weighing::wall_time, {{"", "nanoseconds"}}},
        {"alloc",
         {},
         Weighing::allocation,
         {{"alloc_space", "bytes"}, {"alloc_objects", "objects"}},
         Topic::allocations},
        {"lock",
         {},
         Weighing::monitor_wait,
         {{"delay", "nanoseconds"}, {"contentions", "events"}},
         Topic::locks},
        {"exception", {}, Weighing::occurrence, {{"exceptions", "exceptions"}}, Topic::exceptions},
        {"", {}, Weighing::period, {{"", "events"}, samples}},
    };
    return *std::find_if(std::begin(events), std::end(events) - 1, [&](const Event& event) {
        return event.name == name || std::ranges::any_of(event.perf_names, [&](auto other) {
                   return is_wanted_event(other, name);
               });
    });
}

std::vector<Metric> metrics_of_event(std::string_view name) {
    std::vector<Metric> metrics = event_named(name).metrics;
    for (Metric& metric : metrics) {
        metric.name = !metric.name.empty() ? metric.name : name.empty() ? "period" : canonical_event(name);
    }
    return metrics;
}

std::string lost_samples_notice(uint64_t count) {
    return fmt::format("perf lost {} samples.", with_commas(count));
}

}  // namespace perf_java

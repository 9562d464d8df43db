#include "profile/events.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"

namespace perf_java {
namespace {

/// "EVENT MODIFIERS" in perf-list(1).
constexpr std::string_view event_modifiers = "ukhIGHpPSDWebRX";

bool is_processors_unit(std::string_view unit) {
    constexpr std::string_view units[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower", "software"};
    return std::ranges::count(units, unit) > 0 || unit.starts_with("armv8_") || unit.starts_with("armv9_");
}

bool are_modifiers(std::string_view text) {
    return text.find_first_not_of(event_modifiers) == std::string_view::npos;
}

}  // namespace

std::string canonical_event(std::string_view event) {
    const size_t open = event.find('/');
    const size_t close = event.rfind('/');
    if (open == close || !is_processors_unit(event.substr(0, open))) {
        return std::string{event};
    }
    const std::string_view inside = event.substr(open + 1, close - open - 1);
    const std::string_view modifiers = event.substr(close + 1);
    const std::string_view name = inside.substr(0, inside.find(','));
    // An event that is given by its numbers has no name.
    if (name.size() < inside.size() && !contains(name, "=")) {
        return fmt::format("{}/{}/{}", name, inside.substr(name.size() + 1), modifiers);
    }
    return fmt::format("{}{}{}", inside, modifiers.empty() || modifiers.starts_with(':') ? "" : ":",
                       modifiers);
}

std::string bare_event(std::string_view event) {
    std::string name = canonical_event(event);
    const size_t open = name.find('/');
    const size_t close = name.rfind('/');
    if (open != close) {
        // Settings begin with their key. Anything else between the slashes is the event of another unit.
        constexpr std::string_view settings[] = {
            "period=", "freq=", "call-graph=", "stack-size=", "max-stack=", "time="};
        const bool has_settings = std::ranges::any_of(
            settings, [&](std::string_view key) { return name.substr(open + 1).starts_with(key); });
        name.resize(has_settings ? open : close + 1);
    } else if (const size_t colon = name.rfind(':');
               colon != std::string::npos && are_modifiers(name.substr(colon + 1))) {
        name.resize(colon);
    }
    return name;
}

bool is_wanted_event(std::string_view wanted, std::string_view event) {
    const std::string name = canonical_event(event);
    const std::string start = canonical_event(wanted);
    if (!name.starts_with(start)) {
        return false;
    }
    const std::string_view rest = std::string_view{name}.substr(start.size());
    return rest.empty() || rest.starts_with('/') || (rest.starts_with(':') && are_modifiers(rest.substr(1)));
}

const Event& event_named(std::string_view name) {
    static const Metric samples{"samples", "samples"};
    static const std::vector<Metric> counted{{"", "events"}, samples};
    static const Metric time{"", "nanoseconds"};
    static const Metric waits{"waits", "events"};
    static const Metric transferred{"transferred", "bytes"};
    static const Metric reads{"reads", "events"};
    static const Metric writes{"writes", "events"};
    const auto only_read = [](std::string_view event, Weighing weighing, std::vector<Metric> metrics) {
        return Event{
            .name = event, .weighing = weighing, .metrics = std::move(metrics), .is_only_read = true};
    };
    static const Event events[] = {
        {"cpu",
         {"cpu-clock", "task-clock"},
         Weighing::cpu_time,
         {samples, {"cpu", "nanoseconds"}},
         {},
         Tally::cpu_time},
        // An input that does not name its event has perf's default.
        {"", {"cycles", "cpu-cycles"}, Weighing::cpu_time, {samples, {"", "events"}}},
        {"offcpu", {}, Weighing::blocked_time, {{"", "nanoseconds"}}},
        {"wall", {}, Weighing::wall_time, {{"", "nanoseconds"}}, {}, Tally::cpu_time},
        {.name = "alloc",
         .weighing = Weighing::allocation,
         .metrics = {{"alloc_space", "bytes"}, {"alloc_objects", "objects"}},
         .topic = Topic::allocations,
         .live_metrics = {{"inuse_space", "bytes"}, {"inuse_objects", "objects"}}},
        {.name = "nativemem",
         .weighing = Weighing::allocation,
         .metrics = {{"native_space", "bytes"}, {"native_objects", "objects"}},
         .hooks_allocator = true,
         .live_metrics = {{"native_inuse_space", "bytes"}, {"native_inuse_objects", "objects"}}},
        {"lock",
         {},
         Weighing::monitor_wait,
         {{"delay", "nanoseconds"}, {"contentions", "events"}},
         Topic::locks},
        {"exception", {}, Weighing::occurrence, {{"exceptions", "exceptions"}}, Topic::exceptions},
        {"calls",
         {},
         Weighing::calls,
         {{"calls", "calls"},
          {"self_time", "nanoseconds"},
          {"total_time", "nanoseconds"},
          {"latency", "nanoseconds"}},
         Topic::calls},
        only_read("cputime", Weighing::cpu_time, {samples, {"cpu", "nanoseconds"}}),
        only_read("native", Weighing::period, {samples}),
        only_read("live", Weighing::allocation, {{"inuse_space", "bytes"}, {"inuse_objects", "objects"}}),
        only_read("wait", Weighing::blocked_time,
                  {time, waits, {"parks", "events"}, {"object_waits", "events"}, {"sleeps", "events"}}),
        only_read("socket", Weighing::blocked_time, {time, waits, transferred, reads, writes}),
        only_read("file", Weighing::blocked_time,
                  {time, waits, transferred, reads, writes, {"forces", "events"}}),
        only_read("pinned", Weighing::monitor_wait, {time, waits}),
        {"", {"page-faults", "faults"}, Weighing::period, counted, {}, Tally::page_faults},
        {"", {"minor-faults"}, Weighing::period, counted, {}, Tally::minor_faults},
        {"", {"major-faults"}, Weighing::period, counted, {}, Tally::major_faults},
        {"", {}, Weighing::period, counted},
    };
    return *std::find_if(std::begin(events), std::end(events) - 1, [&](const Event& event) {
        return event.name == name || std::ranges::any_of(event.perf_names, [&](auto other) {
                   return is_wanted_event(other, name);
               });
    });
}

std::string perf_event_name(const std::string& event) {
    const Event& row = event_named(event);
    return row.name == event && !row.perf_names.empty() ? std::string{row.perf_names.front()} : event;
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

#include "record/record_plan.h"

#include <algorithm>
#include <set>

#include "os/text.h"

namespace perf_java {

/// Those that neither pause the JVM nor change its code, and that any running JVM can give.
constexpr std::string_view events_of_all[] = {"cpu", "wall", "alloc", "lock"};

bool RecordPlan::has(const std::function<bool(const Event&)>& fits) const {
    return std::ranges::any_of(events, fits, event_named);
}

RecordOptions RecordPlan::options_for(const std::string& event) const {
    RecordOptions own = options;
    own.event = event;
    if (event_named(event).weighing != Weighing::allocation) {
        own.live = false;
        own.interval_bytes.reset();
    }
    return own;
}

std::string RecordPlan::stand_in_for(const std::string& event) const {
    const auto wall = std::ranges::find(events, Weighing::wall_time,
                                        [](const std::string& one) { return event_named(one).weighing; });
    const Event& row = event_named(event);
    return wall != events.end() && row.name == event && row.weighing == Weighing::cpu_time ? *wall : "";
}

std::vector<RecordPlan::MissingEvent> RecordPlan::start_each(
    const std::function<void(const RecordOptions&)>& start) const {
    // A sampler is the slower to start, so the others' tracks begin soon after its own.
    std::vector<std::string> order = events;
    std::ranges::stable_sort(order, {}, [&](const std::string& event) {
        return event_named(event).topic ? 2 : stand_in_for(event).empty() ? 0 : 1;
    });
    std::vector<MissingEvent> missing;
    std::set<std::string> started;
    for (const std::string& event : order) {
        if (started.contains(stand_in_for(event))) {
            continue;
        }
        RecordOptions own = options_for(event);
        own.recompiles &= started.empty();
        try {
            start(own);
            started.insert(event);
        } catch (const Error& cause) {
            if (events.size() == 1) {
                throw;
            }
            missing.push_back({event, cause});
        }
    }
    if (started.empty()) {
        throw Error{missing.front().cause};
    }
    return missing;
}

std::vector<std::string> listed_events(const std::vector<std::string>& values) {
    std::vector<std::string> events;
    const auto add = [&](std::string_view name) {
        if (event_named(name).is_only_read) {
            throw UsageError{fmt::format("The event '{}' is only in JFR files, and cannot be recorded", name),
                             "Record cpu, wall, offcpu, lock or alloc --live."};
        }
        if (std::ranges::count(events, name) == 0) {
            events.emplace_back(name);
        }
    };
    for (const std::string& value : values) {
        bool is_between_slashes = false;
        int open_braces = 0;
        for (size_t start = 0, end = 0; end <= value.size(); ++end) {
            is_between_slashes ^= value[end] == '/';
            open_braces += value[end] == '{' ? 1 : value[end] == '}' ? -1 : 0;
            if (end < value.size() && (value[end] != ',' || is_between_slashes || open_braces > 0)) {
                continue;
            }
            const std::string_view name = trim(std::string_view{value}.substr(start, end - start));
            name == "all" ? void(std::ranges::for_each(events_of_all, add)) : add(name);
            start = end + 1;
        }
    }
    return events;
}

}  // namespace perf_java

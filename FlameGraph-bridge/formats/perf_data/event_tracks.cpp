#include "formats/perf_data/event_tracks.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/error.h"
#include "profile/events.h"

namespace perf_java {
namespace {

bool is_wait_event_name(std::string_view name) {
    return name == "offcpu" || name == "wall";
}

bool is_clock_event(const PerfEvent& event) {
    return event.is_software(PERF_COUNT_SW_CPU_CLOCK) || event.is_software(PERF_COUNT_SW_TASK_CLOCK);
}

}  // namespace

EventChoice::EventChoice(const RecordingHeader& header, std::string wanted, std::string input_name)
    : header_{header}, wanted_{std::move(wanted)}, input_name_{std::move(input_name)}, name_{wanted_} {
    const auto& events = header.events();
    const auto chosen = std::ranges::find_if(events, [&](const PerfEvent& event) {
        return wanted_.empty()
                   ? !event.is_software(PERF_COUNT_SW_DUMMY)
                   : is_wanted_event(wanted_, event.name) || (wanted_ == "cpu" && is_clock_event(event));
    });
    if (chosen != events.end()) {
        name_ = canonical_event(chosen->name);
    } else if (is_wait_event_name(wanted_) && !events.empty()) {
        weighs_waits_ = true;
        if (std::ranges::none_of(events,
                                 [](const PerfEvent& event) { return event.attr.context_switch != 0; }) ||
            (is_wall() && std::ranges::none_of(events, is_clock_event))) {
            throw Error{
                fmt::format("There are no {} times in {}", wanted_, input_name_),
                fmt::format(
                    "Record with `perf-java record -e {}`, or with `perf record -g --switch-events -e {}`.",
                    wanted_, is_wall() ? "cpu-clock,context-switches" : "context-switches")};
        }
    }
    for (const PerfEvent& event : events) {
        is_chosen_.push_back(weighs_waits_ ? is_context_switch(event) || (is_wall() && is_clock_event(event))
                                           : canonical_event(event.name) == name_);
    }
    has_samples_.resize(events.size());
}

std::vector<Metric> EventChoice::metrics() const {
    return is_wait_event_name(name_) ? std::vector<Metric>{{name_, "nanoseconds"}}
                                     : perf_event_metrics(name_);
}

double EventChoice::frequency_hz() const {
    const size_t first = std::ranges::find(is_chosen_, true) - is_chosen_.begin();
    if (first == is_chosen_.size() || is_wait_event_name(name_)) {
        return 0;
    }
    const PerfEvent& event = header_.events()[first];
    if (event.attr.freq) {
        return static_cast<double>(event.attr.sample_freq);
    }
    return is_clock_event(event) && event.attr.sample_period != 0
               ? 1e9 / static_cast<double>(event.attr.sample_period)
               : 0;
}

bool EventChoice::count(const PerfEvent& event) {
    if (event.index >= is_chosen_.size()) {
        return false;
    }
    has_samples_[event.index] = true;
    return is_chosen_[event.index];
}

std::optional<uint64_t> EventChoice::period_of(const SampleRecord& sample) {
    const std::vector<CounterValue> counters =
        sample.counters.empty() ? std::vector<CounterValue>{} : counter_values(sample);
    if (counters.empty()) {
        return count(*sample.event) ? std::optional{sample.period} : std::nullopt;
    }
    std::optional<uint64_t> period;
    for (const CounterValue& counter : counters) {
        if (const PerfEvent* event = header_.event_with_id(counter.id)) {
            const uint64_t before = std::exchange(last_counts_[counter.id], counter.value);
            if (counter.value > before && count(*event)) {
                period = counter.value - before;
            }
        }
    }
    return period;
}

std::vector<std::string> EventChoice::sampled_events(bool chosen) const {
    std::vector<std::string> names;
    for (size_t index = 0; index < has_samples_.size(); ++index) {
        if (has_samples_[index] && is_chosen_[index] == chosen) {
            const std::string name = canonical_event(header_.events()[index].name);
            if (std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        }
    }
    return names;
}

std::optional<std::string> EventChoice::notice() const {
    const std::vector<std::string> dropped = sampled_events(false);
    return wanted_.empty() && !dropped.empty() ? std::optional{dropped_events_notice(name_, dropped)}
                                               : std::nullopt;
}

void EventChoice::check_has_samples() const {
    if (const auto others = sampled_events(false);
        !others.empty() && sampled_events(true).empty() && !weighs_waits_) {
        throw_no_such_event(input_name_, name_, others);
    }
}

}  // namespace perf_java

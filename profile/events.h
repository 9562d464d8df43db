#pragma once

#include <optional>

#include "profile/profile_info.h"
#include "protocol/messages.h"

namespace perf_java {

/// What a sample of an event stands for.
enum class Weighing : uint8_t {
    /// Time on a processor. Views count the samples.
    cpu_time,
    /// As many occurrences as its period says.
    period,
    /// The time from a thread's switch off its processor to its return, unless it could have run on.
    blocked_time,
    /// All of a thread's time.
    wall_time,
    /// The bytes and objects that the sampling passed over.
    allocation,
    /// The time until the sample's Release.
    monitor_wait,
    occurrence,
    /// Calls of the stack's leaf. The metrics are their number, their time outside other instrumented calls,
    /// the length of those that are not inside another call of the same method, and the length of all.
    /// Unless it is a slow call, the sample's calls ended evenly from its time and for its length.
    calls,
};

/// What the kernel counts of every process anyway, and so can tell how much a sampler has missed.
enum class Tally : uint8_t { none, cpu_time, page_faults, minor_faults, major_faults };

/// A row of the event table. All that differs between events is here, and no other code compares their names.
struct Event {
    /// What -e calls it. Empty for an event that only perf has a name for.
    std::string_view name;
    /// perf's events that measure the same. The first, which is on every machine, is the one to ask it for.
    std::vector<std::string_view> perf_names;
    Weighing weighing = Weighing::period;
    /// One without a name takes the event's.
    std::vector<Metric> metrics;
    /// Set if the agent records it. Otherwise a sampler does.
    std::optional<Topic> topic;
    Tally tally = Tally::none;
    /// Its samples are snapshots that the agent takes inside malloc and its kin.
    bool hooks_allocator = false;
    /// For an allocation: what `--live` puts before the metrics.
    std::vector<Metric> live_metrics;
    /// Only a JFR file has it, and we cannot record it.
    bool is_only_read = false;

    bool measures_switches() const {
        return weighing == Weighing::blocked_time || weighing == Weighing::wall_time;
    }
};

/// perf spells one event in many ways: `cycles:P`, `cpu/cycles/P`, `cpu_atom/cycles/P`. This gives the name
/// without the processor's unit that counted it, so the two kinds of core in a hybrid processor have one
/// event.
std::string canonical_event(std::string_view event);

/// The same without its modifiers and settings: `cycles` for `cycles:uD` and for `cycles/period=1000/`.
std::string bare_event(std::string_view event);

/// Whether the user's `wanted` means `event`. Modifiers such as `:u` may be left out.
bool is_wanted_event(std::string_view wanted, std::string_view event);

/// By our name or by any spelling of perf's. Those that have no row of their own share the last.
const Event& event_named(std::string_view name);

std::vector<Metric> metrics_of_event(std::string_view name);
/// What perf calls one of our events. Any other name stays.
std::string perf_event_name(const std::string& event);

/// For the readers of perf.data and of its text.
std::string lost_samples_notice(uint64_t count);

}  // namespace perf_java

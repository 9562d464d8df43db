#include "formats/jfr/write_counterparts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/units.h"

namespace perf_java::jfr::writer {
namespace {

/// The keys of thread states are those of RunState.
constexpr auto default_state = static_cast<uint64_t>(RunState::unknown);
constexpr auto runnable_state = static_cast<uint64_t>(RunState::running);
constexpr auto sleeping_state = static_cast<uint64_t>(RunState::waiting);

/// For each sample, how many times `unit` goes into its value of the metric. What is left over passes to the
/// next, so the total is off by half a unit at most.
std::vector<uint64_t> whole_units(const Profile& track, size_t metric, uint64_t unit) {
    std::vector<uint64_t> counts(track.samples().size());
    uint64_t rest = unit / 2;
    for (size_t index = 0; index < counts.size(); ++index) {
        rest += track.values(index)[metric];
        counts[index] = rest / unit;
        rest %= unit;
    }
    return counts;
}

/// For each sample, the number of its events. Empty if the track counts nothing in `unit`.
std::vector<uint64_t> single_events(const Profile& track, std::string_view unit) {
    const auto metric = std::ranges::find(track.metrics(), unit, &Metric::unit);
    if (metric == track.metrics().end()) {
        return {};
    }
    const size_t column = metric - track.metrics().begin();
    const uint64_t one = with_decimals(1, 0, metric->decimals);
    if (track.total(column) / one > max_single_events) {
        throw Error{fmt::format("The profile has {} {}, and JFR takes an event for each. The limit is {}",
                                with_commas(track.total(column) / one), unit, with_commas(max_single_events)),
                    "Write a .pb.gz, which keeps counts, or scale the counts down."};
    }
    return whole_units(track, column, one);
}

/// The nanoseconds between two samples, or 0 if that is not known.
uint64_t period_of(const Profile& track) {
    const std::optional<size_t> samples = metric_in(track, "samples");
    const std::optional<size_t> time = metric_in(track, "nanoseconds");
    if (samples && time && track.total(*samples) > 0) {
        return track.total(*time) / track.total(*samples);
    }
    return track.info.frequency_hz > 1e-6 ? std::llround(1e9 / track.info.frequency_hz) : 0;
}

void write_period(TypeId type, uint64_t period, EventSink& events) {
    if (period > 0 && events.types().contains(type)) {
        events.add(active_setting, events.clock.start(), type, "period", fmt::format("{} ns", period));
        // What async-profiler's converter looks for.
        if (type != native_method_sample) {
            events.add(active_setting, events.clock.start(), type,
                       type == wall_clock_sample ? "wall" : "interval", std::to_string(period));
        }
    }
}

void write_samples_as(TypeId type, uint64_t state, const Profile& track, EventSink& events) {
    const std::vector<uint64_t> counts = single_events(track, "samples");
    for (size_t index = 0; index < counts.size(); ++index) {
        const Sample& sample = track.samples()[index];
        events.add_copies(counts[index], type, events.clock.at(track, sample),
                          events.pools.thread(sample.thread), events.pools.stack(sample.stack), state);
    }
    write_period(type, period_of(track), events);
}

void write_execution_samples(const Profile& track, EventSink& events) {
    // async-profiler's converter takes a sample in any other state for one of the wall clock.
    write_samples_as(execution_sample, default_state, track, events);
}

void write_native_samples(const Profile& track, EventSink& events) {
    write_samples_as(native_method_sample, runnable_state, track, events);
}

void write_cpu_time_samples(const Profile& track, EventSink& events) {
    constexpr bool has_failed = false;
    constexpr bool is_biased = false;
    const std::vector<uint64_t> counts = single_events(track, "samples");
    const std::optional<size_t> time = metric_in(track, "nanoseconds");
    for (size_t index = 0; index < counts.size(); ++index) {
        const Sample& sample = track.samples()[index];
        const uint64_t period =
            time && counts[index] > 0 ? track.values(index)[*time] / counts[index] : unknown_long;
        events.add_copies(counts[index], cpu_time_sample, events.clock.at(track, sample),
                          events.pools.stack(sample.stack), events.pools.thread(sample.thread), has_failed,
                          period, is_biased);
    }
}

void write_wall_samples(const Profile& track, EventSink& events) {
    const std::optional<size_t> time = metric_in(track, "nanoseconds");
    if (!time) {
        return;
    }
    constexpr uint64_t usual_period = 10'000'000;
    // No sampler is faster, and the bound keeps a damaged input's events few.
    constexpr uint64_t shortest_period = 10'000;
    constexpr uint64_t most_in_one = INT32_MAX;
    const uint64_t known_period = period_of(track);
    const uint64_t period = known_period == 0 ? usual_period : std::max(known_period, shortest_period);
    const std::vector<uint64_t> counts = whole_units(track, *time, period);
    const std::vector<Doing> doings = sample_doings(track);
    for (size_t index = 0; index < counts.size(); ++index) {
        const Sample& sample = track.samples()[index];
        for (uint64_t rest = counts[index]; rest > 0; rest -= std::min(rest, most_in_one)) {
            events.add(wall_clock_sample, events.clock.at(track, sample), events.pools.thread(sample.thread),
                       events.pools.stack(sample.stack),
                       doings[index] == Doing::running ? runnable_state : sleeping_state,
                       std::min(rest, most_in_one), sample.length.count());
        }
    }
    write_period(wall_clock_sample, period, events);
}

void write_exceptions(const Profile& track, EventSink& events) {
    ConstantPools& pools = events.pools;
    const std::vector<uint64_t> counts = single_events(track, "exceptions");
    for (size_t index = 0; index < counts.size(); ++index) {
        const Sample& sample = track.samples()[index];
        const uint64_t stack = pools.stack(pools.above_class(sample.stack));
        events.add_copies(counts[index], exception_throw, events.clock.at(track, sample),
                          pools.thread(sample.thread), stack, none, pools.leaf_class(sample.stack));
    }
}

void write_calls(const Profile& track, EventSink& events) {
    const std::optional<CallMetrics> metrics = call_metrics(track);
    struct Timing {
        uint64_t calls = 0;
        Latencies latencies;
    };
    std::map<uint64_t, Timing> timings;
    for (size_t index = 0; metrics && index < track.samples().size(); ++index) {
        const Sample& sample = track.samples()[index];
        if (sample.stack == empty_stack) {
            continue;
        }
        const auto [callers, leaf] = track.stacks()[sample.stack];
        const uint64_t method = events.pools.method(leaf);
        if (sample.is_slow_call) {
            events.add(method_trace, events.clock.at(track, sample), sample.length.count(),
                       events.pools.thread(sample.thread), events.pools.stack(callers), method);
        }
        const uint64_t calls = track.values(index)[metrics->calls];
        timings[method].calls += calls;
        if (calls > 0 && metrics->latency && sample.latency.count() > 0) {
            timings[method].latencies.add(calls, track.values(index)[*metrics->latency],
                                          sample.latency.count());
        }
    }
    for (const auto& [method, timing] : timings) {
        const bool is_timed = timing.latencies.count() > 0;
        events.add(method_timing, events.clock.end(), method, timing.calls, unknown_long,
                   is_timed ? timing.latencies.mean() : unknown_long,
                   is_timed ? timing.latencies.longest() : unknown_long);
    }
}

}  // namespace

std::optional<size_t> metric_in(const Profile& track, std::string_view unit) {
    const auto found = std::ranges::find_if(
        track.metrics(), [&](const Metric& metric) { return metric.unit == unit && metric.decimals == 0; });
    return found == track.metrics().end() ? std::nullopt
                                          : std::optional<size_t>{found - track.metrics().begin()};
}

Counterpart counterpart_of(const Profile& track) {
    static constexpr std::pair<std::string_view, Counterpart> counterparts[] = {
        {"cputime", write_cpu_time_samples},
        {"native", write_native_samples},
        {"wall", write_wall_samples},
        {"alloc", write_allocations},
        {"live", write_survivors},
        {"nativemem", write_native_allocations},
        {"lock", write_lock_waits},
        {"wait", write_other_waits},
        {"socket", write_socket_waits},
        {"file", write_file_waits},
        {"pinned", write_pinned_waits},
        {"exception", write_exceptions},
        {"calls", write_calls},
    };
    const Event& event = event_named(track.info.event);
    for (const auto& [name, counterpart] : counterparts) {
        if (name == event.name) {
            return counterpart;
        }
    }
    return event.weighing == Weighing::cpu_time ? write_execution_samples : nullptr;
}

bool is_plain_cpu_track(const Profile& track) {
    const Event& event = event_named(track.info.event);
    const uint64_t period = period_of(track);
    if (counterpart_of(track) != write_execution_samples || event.name.empty() ||
        track.info.event != bare_event(track.info.event) || track.metrics() != event.metrics || period == 0 ||
        track.total() == 0) {
        return false;
    }
    for (size_t index = 0; index < track.samples().size(); ++index) {
        const Sample& sample = track.samples()[index];
        if (track.values(index)[1] != track.weight(index) * period || sample.state != RunState::unknown ||
            sample.length.count() != 0) {
            return false;
        }
    }
    return true;
}

}  // namespace perf_java::jfr::writer

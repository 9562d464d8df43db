#include "formats/jfr/event_plans.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/jfr/layout.h"
#include "os/text.h"
#include "profile/events.h"
#include "profile/units.h"

namespace perf_java::jfr {
namespace {

struct KnownEvent {
    std::string_view type;
    Meaning meaning;
    std::string_view track;
    /// The field for `EventPlan::amount`.
    std::string_view amount;
    /// A chunk that has one of these has the same samples there, or better ones.
    std::string_view yields_to;
    /// The metric that counts this kind of wait alone.
    std::string_view kind;
};

/// In the order of their tracks.
constexpr KnownEvent known_events[] = {
    {"jdk.ExecutionSample", Meaning::sample, "cpu"},
    {"jdk.CPUTimeSample", Meaning::cpu_time_sample, "cputime", "samplingPeriod"},
    {"profiler.WallClockSample", Meaning::wall_sample, "wall", "samples"},
    {"jdk.ObjectAllocationInNewTLAB", Meaning::allocation, "alloc", "tlabSize"},
    {"jdk.ObjectAllocationSample", Meaning::allocation, "alloc", "weight", "jdk.ObjectAllocationInNewTLAB"},
    {"jdk.ObjectAllocationOutsideTLAB", Meaning::allocation, "alloc", "allocationSize",
     "jdk.ObjectAllocationSample"},
    {"profiler.LiveObject", Meaning::old_object, "live", "allocationSize"},
    {"jdk.OldObjectSample", Meaning::old_object, "live", "objectSize", "profiler.LiveObject"},
    {"profiler.Malloc", Meaning::malloc, "nativemem", "size"},
    {"profiler.Free", Meaning::free, "nativemem"},
    {"jdk.JavaMonitorEnter", Meaning::wait, "lock"},
    {"jdk.ThreadPark", Meaning::wait, "wait", "", "", "parks"},
    {"jdk.JavaMonitorWait", Meaning::wait, "wait", "", "", "object_waits"},
    {"jdk.ThreadSleep", Meaning::wait, "wait", "", "", "sleeps"},
    {"jdk.SocketRead", Meaning::wait, "socket", "bytesRead", "", "reads"},
    {"jdk.SocketWrite", Meaning::wait, "socket", "bytesWritten", "", "writes"},
    {"jdk.FileRead", Meaning::wait, "file", "bytesRead", "", "reads"},
    {"jdk.FileWrite", Meaning::wait, "file", "bytesWritten", "", "writes"},
    {"jdk.FileForce", Meaning::wait, "file", "", "", "forces"},
    {"jdk.VirtualThreadPinned", Meaning::wait, "pinned"},
    {"jdk.JavaExceptionThrow", Meaning::occurrence, "exception"},
    {"jdk.JavaErrorThrow", Meaning::occurrence, "exception", "", "jdk.JavaExceptionThrow"},
    {"jdk.NativeMethodSample", Meaning::sample, "native"},
    {"jdk.GCPhasePause", Meaning::gc_pause},
    {"jdk.CPUTimeSamplesLost", Meaning::lost_samples, "", "lostSamples"},
    {"jdk.DataLoss", Meaning::lost_bytes, "", "amount"},
};

std::string annotation_of(const Annotations& annotations, std::string_view name) {
    const auto found = annotations.find(name);
    return found != annotations.end() ? found->second : "";
}

class Planner {
public:
    Planner(const Metadata& metadata, const Settings& settings, const std::vector<const Type*>& present,
            TrackSet& tracks)
        : settings_{settings}, tracks_{tracks}, is_by_jvm_{metadata.is_by_jvm()} {
        std::set<std::string, std::less<>> replaced;
        for (const Type* type : present) {
            const std::string names = annotation_of(type->annotations, replaces_annotation);
            for (const std::string_view name : split(names, " ")) {
                replaced.emplace(name);
            }
        }
        for (const KnownEvent& known : known_events) {
            const auto type = std::ranges::find(present, known.type, &Type::name);
            const auto name_of = [](const EventPlan& plan) { return plan.type->name; };
            if (type != present.end() && !replaced.contains(known.type) &&
                std::ranges::count(plans, known.yields_to, name_of) == 0) {
                plans.push_back(plan_known(**type, known));
            }
        }
        for (const Type* type : present) {
            if (type->annotations.contains(track_annotation)) {
                plan_own(*type);
            }
        }
    }

    std::vector<EventPlan> plans;

private:
    /// What only perf has a name for comes where `cpu` would.
    static int rank_of(std::string_view event) {
        const auto* known = std::ranges::find(known_events, event, &KnownEvent::track);
        return known != std::end(known_events) && !event.empty() ? static_cast<int>(known - known_events)
               : event_named(event).name.empty()                 ? 0
                                                                 : 2;
    }

    OpenTrack* track(std::string_view event) {
        std::vector<Metric> metrics = metrics_of_event(event);
        if (event == "wall" || event == "alloc") {
            metrics.push_back({"samples", "samples"});
        }
        if (event == "nativemem") {
            std::ranges::copy(event_named(event).live_metrics, std::back_inserter(metrics));
        }
        if (event == "native") {
            metrics.push_back({"native", "nanoseconds"});
        }
        // Older JDKs give no sizes, and their files can still be merged with others.
        if (event == "live") {
            std::ranges::reverse(metrics);
        }
        return &tracks_.track(std::string{event}, metrics, rank_of(event));
    }

    static EventPlan plan_common(const Type& type, Meaning meaning) {
        const size_t sampled = type.field_named("sampledThread");
        const size_t thread = sampled != most_fields ? sampled : type.field_named("eventThread");
        return {.type = &type,
                .meaning = meaning,
                .time = type.field_named("startTime"),
                .end = type.field_named("endTime"),
                .duration = type.field_named("duration"),
                .thread = thread != most_fields ? thread : type.field_of_type("java.lang.Thread"),
                .stack = type.field_of_type("jdk.types.StackTrace"),
                .state = type.field_of_type("jdk.types.ThreadState"),
                .leaf_class = type.field_of_type("java.lang.Class")};
    }

    void plan_execution_samples(EventPlan& plan) {
        if (!settings_.is_async_profiler()) {
            plan.period = settings_.span(plan.type->name, "period");
            if (is_by_jvm_) {
                plan.track->gaps.insert("the time outside Java code");
            }
        } else if (const std::string event = settings_.sampled_event(); event == "wall") {
            plan.meaning = Meaning::wall_sample;
            plan.track = track(event);
        } else {
            plan.track = track(event);
            plan.period = settings_.interval();
            plan.other_track = settings_.adds_wall() ? track("wall") : nullptr;
        }
    }

    void note_rate(const EventPlan& plan) const {
        const std::vector<Metric>& metrics = plan.track->profile.metrics();
        const bool is_wall = plan.meaning == Meaning::wall_sample;
        const uint64_t period = is_wall ? plan.wall_period : plan.period;
        if (period > 0 && std::ranges::count(metrics, "events", &Metric::unit) == 0) {
            // A period is whole nanoseconds, so 99 Hz would come back as 99.000001.
            plan.track->frequencies_hz.insert(std::round(1e12 / static_cast<double>(period)) / 1e3);
        }
        if (metrics.size() > 1 && period == 0) {
            plan.track->unknown_metrics |= metrics[0].unit == "samples" ? 2 : 1;
        }
        plan.track->has_rough_time |= is_by_jvm_ || plan.type->name == "jdk.NativeMethodSample";
    }

    void note_gaps(const EventPlan& plan) const {
        std::set<std::string> gaps;
        if (const uint64_t threshold = settings_.span(plan.type->name, "threshold");
            threshold > 0 && plan.meaning == Meaning::wait) {
            gaps.insert("waits under " + short_amount(threshold, {"", "nanoseconds"}));
        }
        if (const std::string rate = settings_.throttle(plan.type->name); !rate.empty()) {
            gaps.insert("events beyond " + rate);
        }
        // By default it passes over 10 µs, which few waits are shorter than.
        if (const uint64_t interval = settings_.lock_interval();
            interval > 10'000 && plan.meaning == Meaning::wait) {
            gaps.insert("all but one wait in each " + short_amount(interval, {"", "nanoseconds"}) +
                        " of waiting");
        }
        for (OpenTrack* track : {plan.track, plan.other_track}) {
            if (track != nullptr) {
                track->gaps.insert(gaps.begin(), gaps.end());
            }
        }
    }

    EventPlan plan_known(const Type& type, const KnownEvent& known) {
        EventPlan plan = plan_common(type, known.meaning);
        plan.amount = known.amount.empty() ? most_fields : type.field_named(known.amount);
        if (known.track.empty()) {
            return plan;
        }
        plan.track = track(known.track);
        plan.shows_class = plan.leaf_class != most_fields && known.track != "wait";
        plan.wall_period = settings_.wall_interval();
        const std::vector<Metric>& metrics = plan.track->profile.metrics();
        switch (known.meaning) {
            case Meaning::sample:
                if (known.track == "cpu") {
                    plan_execution_samples(plan);
                } else {
                    plan.period = settings_.span(type.name, "period");
                }
                [[fallthrough]];
            case Meaning::wall_sample:
                plan.time_span = type.field_named("timeSpan");
                note_rate(plan);
                break;
            case Meaning::allocation:
                plan.size = type.field_named("allocationSize");
                plan.track->unknown_metrics |= plan.size == most_fields ? 2 : 0;
                break;
            case Meaning::old_object:
                ++plan.track->lists;
                plan.allocation_time = type.field_named("allocationTime");
                plan.track->unknown_metrics |= plan.amount == most_fields ? 2 : 0;
                if (const size_t object = type.field_named("object"); object != most_fields) {
                    plan.leaf_class = object;
                    plan.shows_class = true;
                }
                break;
            case Meaning::malloc:
            case Meaning::free:
                plan.address = type.field_named("address");
                break;
            case Meaning::wait:
                plan.other_track = type.name == "jdk.ThreadPark" ? track("lock") : nullptr;
                plan.parks_only_on_locks = !is_by_jvm_;
                plan.kind_metric = std::ranges::find(metrics, known.kind, &Metric::name) - metrics.begin();
                [[fallthrough]];
            case Meaning::occurrence:
                plan.has_errors_twice = is_by_jvm_ && type.name == "jdk.JavaExceptionThrow";
                note_gaps(plan);
                break;
            default:
                break;
        }
        return plan;
    }

    void plan_own(const Type& type) {
        EventPlan plan = plan_common(type, Meaning::own);
        plan.age = type.field_named("age");
        plan.latency = type.field_named("latency");
        plan.slow_call = type.field_named("slowCall");
        std::vector<Metric> metrics;
        for (size_t index = 0; index < std::min(type.fields.size(), most_fields); ++index) {
            const Annotations& notes = type.fields[index].annotations;
            if (notes.contains(metric_annotation)) {
                const auto decimals = parse_integer<uint8_t>(annotation_of(notes, decimals_annotation));
                metrics.push_back({annotation_of(notes, metric_annotation),
                                   annotation_of(notes, unit_annotation),
                                   std::min<int>(decimals.value_or(0), 18)});
                plan.metrics.push_back(index);
                // A metric may have the name of one of the other fields.
                for (size_t* other : {&plan.age, &plan.latency, &plan.slow_call}) {
                    *other = *other == index ? most_fields : *other;
                }
            }
        }
        if (metrics.empty()) {
            return;
        }
        const std::string event = annotation_of(type.annotations, track_annotation);
        plan.track = &tracks_.track(event, metrics, rank_of(event));
        const double rate =
            std::strtod(annotation_of(type.annotations, frequency_annotation).c_str(), nullptr);
        if (std::isfinite(rate) && rate > 0) {
            plan.track->frequencies_hz.insert(rate);
        }
        plans.push_back(std::move(plan));
    }

    const Settings& settings_;
    TrackSet& tracks_;
    bool is_by_jvm_;
};

}  // namespace

std::vector<EventPlan> plan_events(const Metadata& metadata, const Settings& settings,
                                   const std::vector<const Type*>& present, TrackSet& tracks) {
    return Planner{metadata, settings, present, tracks}.plans;
}

}  // namespace perf_java::jfr

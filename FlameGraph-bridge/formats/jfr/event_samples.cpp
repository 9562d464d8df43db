#include "formats/jfr/event_samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/jfr/layout.h"
#include "os/error.h"

namespace perf_java::jfr {
namespace {

constexpr size_t most_kept_samples = 32'000'000;
constexpr size_t most_markers = 4'000'000;

Age age_of(std::chrono::nanoseconds span) {
    const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(span).count();
    return Age{static_cast<uint32_t>(std::clamp<int64_t>(milliseconds, 0, UINT32_MAX))};
}

}  // namespace

EventSamples::EventSamples(const Metadata& metadata, const ChunkClock& clock, const Constants& constants,
                           const Settings& settings, TrackSet& tracks, NameBudget& budget, FileState& file)
    : clock_{clock},
      constants_{constants},
      settings_{settings},
      tracks_{tracks},
      file_{file},
      stacks_{metadata, constants, tracks, settings.pid, budget},
      input_name_{budget.input_name} {}

void EventSamples::add(const EventPlan& plan, std::string_view fields, uint64_t repeats) {
    repeats_ = repeats;
    Cursor cursor{fields};
    constants_.reader().fields(cursor, *plan.type, values_);
    if (!cursor.is_good()) {
        file_.damaged_events += repeats;
        return;
    }
    switch (plan.meaning) {
        case Meaning::sample:
            return add_sample(plan);
        case Meaning::cpu_time_sample:
            return keep(plan, *plan.track, at_start(plan),
                        std::array<uint64_t, 2>{1, static_cast<uint64_t>(span(plan, plan.amount).count())});
        case Meaning::wall_sample:
            return add_wall_sample(plan, *plan.track);
        case Meaning::allocation:
            return add_allocation(plan);
        case Meaning::old_object:
            return add_old_object(plan);
        case Meaning::malloc:
            return add_malloc(plan);
        case Meaning::free:
            return file_.native_blocks.add_free(settings_.pid, number(plan.address), time(plan.time));
        case Meaning::wait:
            return add_wait(plan);
        case Meaning::occurrence:
            if (plan.has_errors_twice && is_from_errors_constructor(plan)) {
                return;
            }
            return keep(plan, *plan.track, at_start(plan), std::array<uint64_t, 1>{1});
        case Meaning::gc_pause:
            if (tracks_.info().markers.size() == most_markers) {
                throw Error{fmt::format("{} has over 4 million GC pauses", input_name_),
                            "Cut it up with `jfr disassemble`, and read the parts one at a time."};
            }
            return tracks_.info().markers.push_back(
                {time(plan.time), length(plan), "GC pause", settings_.pid});
        case Meaning::lost_samples:
            tracks_.info().lost_samples += amount(plan.amount);
            return;
        case Meaning::lost_bytes:
            file_.lost_bytes += amount(plan.amount);
            return;
        case Meaning::own:
            return add_own(plan);
    }
}

std::chrono::nanoseconds EventSamples::span(const EventPlan& plan, size_t field) const {
    constexpr std::pair<std::string_view, int64_t> units[] = {
        {"NANOSECONDS", 1}, {"MICROSECONDS", 1'000}, {"MILLISECONDS", 1'000'000}, {"SECONDS", 1'000'000'000}};
    if (amount(field) == 0) {
        return {};
    }
    const Annotations& annotations = plan.type->fields[field].annotations;
    const auto stated = annotations.find(std::string_view{"jdk.jfr.Timespan"});
    for (const auto& [unit, size] : units) {
        if (stated != annotations.end() && stated->second == unit) {
            return std::chrono::nanoseconds{std::min<int64_t>(amount(field), (int64_t{1} << 58) / size) *
                                            size};
        }
    }
    return std::chrono::nanoseconds{clock_.length(amount(field))};
}

std::chrono::nanoseconds EventSamples::length(const EventPlan& plan) const {
    // The JDK takes a duration for ticks, whatever its field says.
    const uint64_t start = number(plan.time);
    const uint64_t end = plan.end != most_fields ? number(plan.end) : start + number(plan.duration);
    return std::chrono::nanoseconds{std::max<int64_t>(clock_.time(end) - clock_.time(start), 0)};
}

RunState EventSamples::state(const EventPlan& plan) {
    const auto [entry, is_new] = states_.try_emplace(number(plan.state), RunState::unknown);
    if (is_new && plan.state != most_fields) {
        const auto* name = std::ranges::find(state_names, constants_.text(*plan.type, values_, plan.state));
        entry.value() =
            name != std::end(state_names) ? static_cast<RunState>(name - state_names) : entry->second;
    }
    return plan.state != most_fields ? entry->second : RunState::unknown;
}

std::optional<ChunkStacks::Class> EventSamples::leaf_class(const EventPlan& plan) {
    if (plan.leaf_class == most_fields) {
        return std::nullopt;
    }
    const Type* type = plan.type->fields[plan.leaf_class].type;
    if (plan.meaning != Meaning::old_object || type == nullptr || type->name == "java.lang.Class") {
        return stacks_.leaf_class(number(plan.leaf_class));
    }
    Values object;
    return constants_.read(type, number(plan.leaf_class), object)
               ? stacks_.leaf_class(object[type->field_of_type("java.lang.Class")].number)
               : std::nullopt;
}

Sample EventSamples::at_start(const EventPlan& plan) const {
    return {.time = tracks_.keeps_times() ? time(plan.time) : std::chrono::nanoseconds{}};
}

void EventSamples::add_sample(const EventPlan& plan) {
    // Beside another event, async-profiler gives only its wall samples a state.
    if (plan.other_track != nullptr && state(plan) != RunState::unknown) {
        return add_wall_sample(plan, *plan.other_track);
    }
    const bool counts_first = plan.track->profile.metrics()[0].unit == "samples";
    keep(plan, *plan.track, at_start(plan),
         std::array<uint64_t, 2>{counts_first ? 1 : plan.period, counts_first ? plan.period : 1});
}

void EventSamples::add_wall_sample(const EventPlan& plan, OpenTrack& track) {
    const uint64_t count = plan.amount == most_fields ? 1 : static_cast<uint32_t>(number(plan.amount));
    const uint64_t period = plan.wall_period;
    const uint64_t weight = period == 0 ? 0 : std::min(count, (uint64_t{1} << 58) / period) * period;
    Sample sample = at_start(plan);
    sample.state = state(plan);
    // With many threads, a batch's samples lie further apart than their period.
    const uint64_t length = std::max<uint64_t>(weight, span(plan, plan.time_span).count() + period);
    // A wait that is just as long as its weight would count as measured.
    sample.length =
        std::chrono::nanoseconds{length + (length == weight && sample.state != RunState::running ? 1 : 0)};
    keep(plan, track, sample, std::array{weight, count}, count);
}

void EventSamples::add_allocation(const EventPlan& plan) {
    const uint64_t weight =
        file_.first_allocations.weight_of(number(plan.thread), number(plan.time), amount(plan.amount));
    // async-profiler may give a buffer no size. The objects of a whole buffer are an estimate.
    const uint64_t size = amount(plan.size);
    const uint64_t bytes = weight > 0 ? weight : size;
    const uint64_t objects = size > 0 ? std::max<uint64_t>(bytes / size, 1) : 1;
    keep(plan, *plan.track, at_start(plan), std::array<uint64_t, 3>{bytes, objects, 1});
}

void EventSamples::add_malloc(const EventPlan& plan) {
    keep(plan, *plan.track, at_start(plan), std::array<uint64_t, 4>{amount(plan.amount), 1});
    file_.native_blocks.add_malloc(
        *plan.track, settings_.pid, number(plan.address),
        {stacks_.stack(number(plan.stack)).id, stacks_.thread(number(plan.thread)), time(plan.time)},
        amount(plan.amount));
}

bool EventSamples::is_from_errors_constructor(const EventPlan& plan) {
    const StackId stack = stacks_.stack(number(plan.stack)).id;
    const StackTables& tables = tracks_.tables();
    const Frame& leaf = tables.frames()[tables.stacks()[stack].frame];
    // Oracle's JDK 7 and 8 show the method that the constructor calls.
    return tables.text(leaf.class_signature) == "Ljava/lang/Error;" ||
           (tables.text(leaf.class_signature).ends_with("/ThrowableTracer;") &&
            tables.text(leaf.method) == "traceError");
}

void EventSamples::add_old_object(const EventPlan& plan) {
    const bool has_age = plan.allocation_time != most_fields;
    Sample sample{.time = time(has_age ? plan.allocation_time : plan.time)};
    sample.age = has_age ? std::max(age_of(time(plan.time) - sample.time), Age{1}) : Age{};
    keep(plan, *plan.track, sample, std::array<uint64_t, 2>{1, amount(plan.amount)});
}

void EventSamples::add_wait(const EventPlan& plan) {
    Sample sample = at_start(plan);
    sample.length = length(plan);
    std::array<uint64_t, 7> values{static_cast<uint64_t>(sample.length.count()), 1, amount(plan.amount)};
    values.at(plan.kind_metric) = 1;
    if (plan.other_track != nullptr) {
        if (const auto parked_on = leaf_class(plan);
            parked_on && (parked_on->lock || plan.parks_only_on_locks)) {
            return keep(plan, *plan.other_track, sample, values, 1,
                        parked_on->lock.value_or(parked_on->frame));
        }
    }
    keep(plan, *plan.track, sample, values);
}

void EventSamples::add_own(const EventPlan& plan) {
    std::array<uint64_t, most_fields> values{};
    std::ranges::transform(plan.metrics, values.begin(), [&](size_t field) { return number(field); });
    const std::vector<Metric>& metrics = plan.track->profile.metrics();
    const auto samples = std::ranges::find(metrics, "samples", &Metric::unit);
    keep(plan, *plan.track,
         {.time = time(plan.time),
          .length = length(plan),
          .state = state(plan),
          .is_slow_call = number(plan.slow_call) != 0,
          .age = age_of(span(plan, plan.age)),
          .latency = span(plan, plan.latency)},
         values, samples != metrics.end() && samples->decimals == 0 ? values[samples - metrics.begin()] : 1);
}

void EventSamples::keep(const EventPlan& plan, OpenTrack& track, Sample sample,
                        std::span<const uint64_t> values, uint64_t count, std::optional<FrameId> leaf) {
    Profile& profile = track.profile;
    const ChunkStacks::Stack stack = stacks_.stack(number(plan.stack));
    if (plan.shows_class) {
        const auto shown = leaf_class(plan);
        leaf = shown ? std::optional{shown->frame} : std::nullopt;
    }
    sample.stack = leaf ? profile.push(stack.id, *leaf) : stack.id;
    sample.thread = stacks_.thread(number(plan.thread));
    values = values.first(profile.metrics().size());
    std::array<uint64_t, 2> sums{};
    if (repeats_ > 1) {
        std::ranges::transform(values, sums.begin(), [&](uint64_t value) {
            return __builtin_mul_overflow(value, repeats_, &value) ? UINT64_MAX : value;
        });
        values = std::span{sums}.first(values.size());
        count *= repeats_;
    }
    profile.add(sample, values);

    if (profile.info.jvms.empty() || profile.info.jvms.back().pid != settings_.pid || stack.is_cut ||
        stack.unnamed_frames > 0) {
        RecordedJvm& jvm = profile.info.jvm_with_pid(settings_.pid);
        jvm.cut_stacks += stack.is_cut ? count : 0;
        jvm.unnamed_frames += stack.unnamed_frames * count;
        profile.info.cut_stacks += stack.is_cut ? count : 0;
        profile.info.unnamed_frames += stack.unnamed_frames * count;
    }
    if (sample.age != Age{}) {
        tracks_.info().age_span = std::max<std::chrono::nanoseconds>(tracks_.info().age_span, sample.age);
    }
    if (samples_until_check_-- == 0) {
        samples_until_check_ = 1 << 16;
        if (tracks_.kept_samples() > most_kept_samples) {
            throw Error{fmt::format("{} has over 32 million samples to keep apart", input_name_),
                        "Text, .svg and .folded need only sums. Or cut it up with `jfr disassemble`."};
        }
    }
}

}  // namespace perf_java::jfr

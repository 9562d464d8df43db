#include "record/samplers/agent/agent_profile.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "os/clock.h"
#include "os/text.h"
#include "profile/copier.h"
#include "profile/spelling.h"
#include "profile/tracks.h"

namespace perf_java {
AgentProfile::AgentProfile(pid_t pid, const RecordOptions& options, std::chrono::nanoseconds start)
    : pid_{pid}, options_{options}, profile_{empty_profile()}, start_{start}, last_tick_{start} {}

Profile AgentProfile::empty_profile() const {
    std::vector<Metric> metrics = event_.metrics;
    if (options_.live) {
        metrics.insert(metrics.begin(), event_.live_metrics.begin(), event_.live_metrics.end());
    }
    return Profile{metrics, options_.detail};
}

void AgentProfile::handle(const AgentMessage& message) {
    constexpr size_t most_gc_markers = 100'000;
    constexpr size_t most_warnings = 10;
    constexpr std::chrono::milliseconds longest_break_in_a_wait{200};
    ProfileInfo& info = profile_.info;
    if (const auto* sample = std::get_if<StackSample>(&message)) {
        add_sample(*sample);
    } else if (const auto* release = std::get_if<Release>(&message)) {
        open_.erase(release->id);
        waits_.end(release->id, release->time, profile_);
    } else if (const auto* method = std::get_if<StackMethod>(&message)) {
        KnownMethod& known = methods_[method->id] = {*method};
        std::ranges::sort(known.lines);
        known.method.first_line = known.lines.empty() ? 0 : known.lines.front().second;
        known.waits_for_work = waits_for_work(known.method);
    } else if (std::holds_alternative<ForgetStackMethods>(message)) {
        methods_.clear();
    } else if (const auto* collected = std::get_if<Collected>(&message)) {
        collected_at_ = collected->time;
    } else if (const auto* dropped = std::get_if<Dropped>(&message)) {
        info.lost_samples += dropped->topic == event_.topic ? dropped->count : 0;
        if (!dropped->warning.value_or("").empty() && warnings_.size() < most_warnings) {
            warnings_.push_back(clean_name(*dropped->warning));
        }
    } else if (const auto* damaged = std::get_if<DamagedRecord>(&message)) {
        info.lost_samples += damaged->type == RecordType::sample ? 1 : 0;
    } else if (const auto* pause = std::get_if<GcPause>(&message);
               pause != nullptr && info.markers.size() < most_gc_markers) {
        info.markers.push_back({pause->start, pause->length, "GC pause"});
    } else if (const auto* tick = std::get_if<Tick>(&message)) {
        last_tick_ = std::max(last_tick_, tick->time);
        waits_.settle(last_tick_ - longest_break_in_a_wait, profile_);
    } else if (const auto* exit = std::get_if<JvmExit>(&message)) {
        last_tick_ = std::max(last_tick_, exit->time);
    } else if (event_.weighing == Weighing::calls) {
        handle_calls(message);
    }
}

void AgentProfile::handle_calls(const AgentMessage& message) {
    if (const auto* methods = std::get_if<CallMethods>(&message)) {
        calls_.names().add(*methods);
    } else if (const auto* contexts = std::get_if<CallContexts>(&message)) {
        calls_.names().add(*contexts);
    } else if (const auto* notice = std::get_if<LeftAlone>(&message)) {
        calls_.names().add(*notice);
    } else if (const auto* counts = std::get_if<CallCounts>(&message)) {
        const ThreadId thread = counts->virtual_id == CallCounts::any_virtual_thread
                                    ? virtual_group(counts->thread_name)
                                    : thread_of({.tid = counts->tid,
                                                 .thread_name = counts->thread_name,
                                                 .virtual_id = counts->virtual_id});
        calls_.add(*counts, thread);
        last_tick_ = std::max(last_tick_, counts->time);
    }
}

ThreadId AgentProfile::virtual_group(std::string_view name) {
    // The agent's counts come with the number taken out.
    const std::string group = contains(name, "*") ? std::string{name} : thread_group_name(name);
    return profile_.intern(Thread{pid_, -1, profile_.intern(group), true});
}

void AgentProfile::add_call(const StackSample& sample) {
    const TimedCall call = sample.timed_call.value_or(TimedCall{});
    if (call.totals.calls == 0) {
        return calls_.add_open_stack(sample.tid, callers_of(sample));
    }
    const bool is_virtual = sample.virtual_id.value_or(0) != 0;
    const ThreadId counted_for = is_virtual ? virtual_group(sample.thread_name) : thread_of(sample);
    calls_.add(call, {callers_of(sample), call.is_slow ? thread_of(sample) : counted_for, sample.time},
               counted_for);
}

FrameId AgentProfile::frame_of(const StackSample::Call& call) {
    const auto found = methods_.find(call.method);
    if (found == methods_.end()) {
        ++profile_.info.unnamed_frames;
        return profile_.intern_frame("[unknown]", FrameKind::label);
    }
    KnownMethod& known = found->second;
    const auto [frame, is_new] = known.frames.try_emplace(call.bytecode_index);
    if (is_new) {
        const auto next = std::ranges::upper_bound(known.lines, std::pair{call.bytecode_index, UINT32_MAX});
        // JVMTI does not say how a frame is being run.
        frame->second =
            profile_.intern(known.method, {.kind = FrameKind::compiled,
                                           .line = next == known.lines.begin() ? 0 : std::prev(next)->second,
                                           .bytecode_index = static_cast<int32_t>(call.bytecode_index)});
    }
    return frame->second;
}

StackId AgentProfile::callers_of(const StackSample& sample) {
    StackId stack = empty_stack;
    if (sample.is_cut) {
        ++profile_.info.cut_stacks;
        stack = profile_.push(stack, profile_.intern_frame(truncated_frame_name, FrameKind::label));
    }
    for (auto call = sample.calls.rbegin(); call != sample.calls.rend(); ++call) {
        stack = profile_.push(stack, frame_of(*call));
    }
    return stack;
}

StackId AgentProfile::stack_of(const StackSample& sample) {
    return profile_.push(callers_of(sample),
                         profile_.intern(Frame{.class_signature = profile_.intern(sample.class_signature)}));
}

ThreadId AgentProfile::thread_of(const StackSample& sample) {
    // A program may make a thread for each request, and a recording's memory must not grow with them for
    // ever.
    constexpr size_t most_threads = 100'000;
    const bool is_virtual = sample.virtual_id.value_or(0) != 0;
    if (const size_t count = profile_.threads().size(); count > most_threads) {
        const std::string last_resort = is_virtual ? "" : "[other threads]";
        const std::string group =
            count < 2 * most_threads ? thread_group_name(sample.thread_name) : last_resort;
        return profile_.intern(Thread{pid_, -1, profile_.intern(group), is_virtual});
    }
    return profile_.intern(Thread{pid_, is_virtual ? *sample.virtual_id : outer_ids_.of(sample.tid),
                                  profile_.intern(sample.thread_name), is_virtual});
}

void AgentProfile::add_sample(const StackSample& sample) {
    if (event_.weighing == Weighing::monitor_wait) {
        return add_wait(sample);
    }
    if (event_.weighing == Weighing::calls) {
        return add_call(sample);
    }
    if (event_.weighing == Weighing::allocation && sample.class_signature.empty()) {
        return add_unsampled(sample);
    }
    const Sample placed{stack_of(sample), thread_of(sample), sample.time};
    if (event_.weighing == Weighing::allocation) {
        add_allocation(sample, placed);
    } else {
        profile_.add(placed, 1);
    }
}

void AgentProfile::add_allocation(const StackSample& allocation, const Sample& sample) {
    // The distances between samples are exponential, so an object of size s is sampled with the probability
    // 1 - exp(-s / interval), and stands for the inverse of that.
    const auto size = static_cast<double>(std::clamp<uint64_t>(allocation.size, 1, uint64_t{1} << 40));
    const double objects = allocation.interval == 0 ? 1 : -1 / std::expm1(-size / allocation.interval);
    double whole_objects = 0;
    object_remainder_ = std::modf(objects + object_remainder_, &whole_objects);
    const OpenSample object{sample, static_cast<uint64_t>(std::llround(objects * size)),
                            static_cast<uint64_t>(whole_objects)};
    if (options_.live) {
        profile_.add(sample, std::array<uint64_t, 4>{0, 0, object.bytes, object.objects});
        if (allocation.id != 0) {
            open_[allocation.id] = object;
        }
    } else {
        profile_.add(sample, std::array{object.bytes, object.objects});
    }
}

void AgentProfile::add_unsampled(const StackSample& bytes) {
    const Sample sample{
        profile_.push(empty_stack, profile_.intern_frame(unsampled_frame_name, FrameKind::label)),
        thread_of(bytes), bytes.time};
    const std::array<uint64_t, 4> values{0, 0, std::min(bytes.size, uint64_t{1} << 40), 0};
    profile_.add(sample, std::span{values}.last(options_.live ? 4 : 2));
}

void AgentProfile::add_wait(const StackSample& wait) {
    const bool is_idle = std::ranges::any_of(wait.calls, [&](const StackSample::Call& call) {
        const auto known = methods_.find(call.method);
        return known != methods_.end() && known->second.waits_for_work;
    });
    if (!is_idle) {
        // In a flood the agent tells of a wait only at its end, so it may have begun before this profile.
        waits_.begin(wait.id, {.sample = {stack_of(wait), thread_of(wait), std::max(wait.time, start_)},
                               .weight = std::max(wait.weight.value_or(1), 1U),
                               .is_resumed = wait.resumes_wait.value_or(false)});
    }
}

void AgentProfile::count_live_objects(std::chrono::nanoseconds time) {
    std::vector<std::pair<Sample, std::array<uint64_t, 4>>> rows;
    for (size_t i = 0; i < profile_.samples().size(); ++i) {
        if (const auto values = profile_.values(i); values[2] != 0) {
            rows.push_back({profile_.samples()[i], {0, 0, values[2], values[3]}});
        }
    }
    // Without a collection, ages count up to the last that is known of the JVM.
    const std::chrono::nanoseconds end = time == std::chrono::nanoseconds::max() ? last_tick_ : time;
    for (const auto& [id, object] : open_) {
        if (Sample survivor = object.sample; survivor.time <= time) {
            const auto age = std::chrono::ceil<std::chrono::milliseconds>(end - survivor.time);
            survivor.age = Age{std::clamp<int64_t>(age.count(), 1, Age::max().count())};
            rows.push_back({survivor, {object.bytes, object.objects, 0, 0}});
        }
    }
    profile_.info.age_span = end - start_;
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.time; });
    profile_ = profile_.emptied(profile_.metrics(), profile_.detail());
    for (const auto& [sample, values] : rows) {
        profile_.add(sample, values);
    }
}

void AgentProfile::complete_info() {
    ProfileInfo& info = profile_.info;
    info.event = options_.event;
    info.start = start_;
    info.start_since_epoch = std::chrono::system_clock::now().time_since_epoch() - (monotonic_now() - start_);
    info.duration = last_tick_ - start_;
    for (const std::string& warning : warnings_) {
        info.warn(warning);
    }
}

const Profile& AgentProfile::so_far() {
    if (options_.live) {
        count_live_objects(last_tick_);
    }
    complete_info();
    if (event_.weighing == Weighing::calls) {
        call_count_ = profile_.emptied({event_.metrics.front()}, Detail::totals);
        call_count_.add({}, calls_.calls_so_far());
        return call_count_;
    }
    return profile_;
}

Profile AgentProfile::snapshot() {
    const auto collected_at = std::exchange(collected_at_, {});
    if (options_.live) {
        count_live_objects(collected_at.value_or(std::chrono::nanoseconds::max()));
    }
    waits_.settle(std::chrono::nanoseconds::max(), profile_);
    complete_info();
    Profile profile = profile_;
    if (options_.live && !collected_at) {
        profile.info.warnings.emplace_back(
            "The JVM ran no collection at the end, so some objects that count as live may be garbage");
    }
    if (may_hide_survivors(profile)) {
        profile.info.warnings.emplace_back(
            "Over a tenth of the allocated bytes are [unsampled], and may have survived too. Record for "
            "longer.");
    }
    waits_.add_open(last_tick_, profile);
    if (event_.weighing == Weighing::calls) {
        calls_.write_into(profile);
    }
    return profile;
}

Profile AgentProfile::take() {
    const auto counted_until = collected_at_.value_or(std::chrono::nanoseconds::max());
    // They count in the period in which they end.
    calls_.forget_open_calls();
    Profile profile = snapshot();
    if (options_.live) {
        std::erase_if(open_, [&](const auto& open) { return open.second.sample.time <= counted_until; });
    }
    Profile next = empty_profile();
    Copier copier{profile, next};
    for (auto& [id, open] : open_) {
        open.sample = copier.sample(open.sample);
    }
    waits_.carry_over(last_tick_, copier);
    calls_.carry_over(copier, next);
    start_ = last_tick_;
    for (auto& [id, known] : methods_) {
        known.frames.clear();
    }
    profile_ = std::move(next);
    return profile;
}

}  // namespace perf_java

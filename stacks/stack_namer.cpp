#include "stacks/stack_namer.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/perf_data/chain_file.h"
#include "profile/jvm_thread_name.h"
#include "stacks/unwind/jvm_unwinder.h"

namespace perf_java {

PerfProfileBuilder::PerfProfileBuilder(Profile empty_profile, Modules& modules, const PlaceOptions& options,
                                       bool marks_frame_pointers)
    : profile{std::move(empty_profile)},
      modules_{modules},
      options_{options},
      marks_frame_pointers_{marks_frame_pointers},
      places_{profile, modules, options} {
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        metric_counts_samples_.at(index) = profile.metrics()[index].unit == "samples";
    }
}

void PerfProfileBuilder::add_user_steps(const RecordedProcess& process,
                                        const std::vector<UnwoundFrame>& frames) {
    for (const UnwoundFrame& frame : frames) {
        places_.prefetch(frame.address);
    }
    for (size_t end = frames.size(); end > 0;) {
        size_t first = end - 1;
        const UnwoundFrame& outer = frames[first];
        if (outer.id == native_frame) {
            steps_.push_back({places_.at_user_address(outer.address), outer.address});
        } else {
            // A map has one name for a whole inline chain.
            while (options_.map_options && first > 0 && frames[first - 1].id != native_frame &&
                   process.source->unwinder->frame(frames[first - 1].id).kind == FrameKind::inlined) {
                --first;
            }
            steps_.push_back(
                {places_.of_jvm_frames(std::span{frames}.subspan(first, end - first)), outer.address});
        }
        end = first;
    }
}

/// Every thread begins in a file's code.
bool PerfProfileBuilder::ends_in_generated_code() const {
    const auto outermost = std::ranges::find_if(steps_, [&](const Step& step) {
        return places_[step.place].is_generated || places_[step.place].is_in_a_file;
    });
    return outermost == steps_.end() || places_[outermost->place].is_generated;
}

void PerfProfileBuilder::add_sample(RecordedThread& thread, uint64_t time, uint64_t period) {
    SampleAdder::Entry entry{
        .thread = thread_id(thread, time),
        .time = std::chrono::nanoseconds{time},
        .values = {metric_counts_samples_[0] ? 1 : period, metric_counts_samples_[1] ? 1 : period}};
    last_stacks_.resize(std::max<size_t>(last_stacks_.size(), entry.thread + 1));
    auto& last = last_stacks_[entry.thread];
    const size_t shared =
        std::ranges::mismatch(steps_, last, {}, &Step::place, &std::pair<PlaceId, uint32_t>::first).in1 -
        steps_.begin();
    entry.shared_frames = shared == 0 ? 0 : last[shared - 1].second;
    last.resize(steps_.size());
    for (size_t depth = shared; depth < steps_.size(); ++depth) {
        for (const FrameId frame : places_.frames(places_[steps_[depth].place])) {
            adder_.add_frame(frame);
            ++entry.new_frames;
        }
        last[depth] = {steps_[depth].place, entry.shared_frames + entry.new_frames};
    }
    adder_.add(entry);
}

NamedStack PerfProfileBuilder::keep() {
    NamedStack kept{.chain = chain()};
    for (const Step& step : steps_) {
        for (const FrameId frame : places_.frames(places_[step.place])) {
            kept.id = profile.push(kept.id, frame);
        }
    }
    return kept;
}

std::vector<uint64_t> PerfProfileBuilder::chain() {
    std::vector<uint64_t> chain;
    if (options_.saves_to == nullptr) {
        return chain;
    }
    for (size_t depth = steps_.size(); depth-- > 0;) {
        if (depth + 1 == user_steps_ || chain.empty()) {
            chain.push_back(depth < user_steps_ ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL);
        }
        const auto saved = places_.saved_addresses(places_[steps_[depth].place]);
        if (saved.empty()) {
            chain.push_back(steps_[depth].address);
        }
        chain.insert(chain.end(), saved.rbegin(), saved.rend());
    }
    if (chain.size() > ChainFile::longest_chain) {
        chain.resize(ChainFile::longest_chain);
        const PlaceId root = places_.of_label(truncated_frame_name);
        chain.back() = places_.saved_addresses(places_[root]).front();
    }
    return chain;
}

void PerfProfileBuilder::name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                              const WalkedStack& walked) {
    places_.turn_to(*thread.process, time, is_monotonic_clock);
    steps_.clear();
    add_user_steps(*thread.process, walked.user);
    is_cut_ = walked.end != StackEnd::root || (walked.follows_frame_pointers && ends_in_generated_code());
    if (walked.end == StackEnd::cut || (is_cut_ && marks_frame_pointers_)) {
        steps_.insert(steps_.begin(), {places_.of_label(truncated_frame_name), 0});
    }
    user_steps_ = steps_.size();
    for (auto address = walked.kernel.rbegin(); address != walked.kernel.rend(); ++address) {
        steps_.push_back({places_.at_kernel_address(*address), *address});
    }
}

void PerfProfileBuilder::name_label(std::string_view text) {
    steps_.assign(1, {places_.of_label(text), 0});
    user_steps_ = 1;
}

void PerfProfileBuilder::count_faults() {
    profile.info.cut_stacks +=
        is_cut_ || (!steps_.empty() && places_[steps_.front().place].is_truncation) ? 1 : 0;
    profile.info.unnamed_frames +=
        std::ranges::count_if(steps_, [&](const Step& step) { return places_[step.place].is_unnamed; });
}

ThreadId PerfProfileBuilder::thread_id(RecordedThread& thread, uint64_t time) {
    constexpr uint64_t shortest_gap = 100'000'000;
    constexpr uint64_t longest_gap = 1'000'000'000;
    if (std::exchange(thread.namer, places_.number()) == places_.number() && time < thread.id_is_good_until) {
        return thread.id;
    }
    const JavaSource* source = thread.process->source.get();
    std::string name = source != nullptr && source->thread_name ? source->thread_name(thread.tid) : "";
    if (const SavedNames* saved = modules_.saved_names();
        saved != nullptr && saved->thread_names.contains(thread.tid)) {
        name = saved->thread_names.at(thread.tid);
    }
    if (name.empty() && thread.full_name.empty() && source != nullptr && source->complete_thread_name) {
        name = source->complete_thread_name(thread.tid, thread.name);
    }
    // A JVM forgets a thread that has ended, and its last samples come later.
    if (name.empty() && thread.full_name.empty()) {
        name = !thread.name.empty() ? thread.name : fmt::format(":{}", thread.tid);
        name = options_.naming.spelling == Spelling::readable ? jvm_thread_name(name) : name;
    } else {
        name = thread.full_name = name.empty() ? thread.full_name : name;
    }
    if (options_.saves_to != nullptr && name != thread.name) {
        options_.saves_to->thread_names[thread.tid] = name;
    } else if (options_.saves_to != nullptr) {
        options_.saves_to->thread_names.erase(thread.tid);
    }
    thread.id = profile.intern(Thread{thread.process->pid, thread.tid, profile.intern(name)});
    // A JVM that is starting or collecting may not have the name at the first question.
    thread.gap_between_questions =
        thread.full_name.empty() ? std::clamp(2 * thread.gap_between_questions, shortest_gap, longest_gap)
                                 : longest_gap;
    thread.id_is_good_until = time + thread.gap_between_questions;
    return thread.id;
}

}  // namespace perf_java

#include "stacks/stack_namer.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"

namespace perf_java {

StackNamer::StackNamer(Modules& modules, const NamingOptions& options)
    : modules_{modules},
      options_{options},
      symbolizer_{recording, modules, options.script,
                  options.chains != nullptr ? &options.chains->names : nullptr} {}

/// Such a stack cannot be whole, since every thread begins in a file's code.
bool StackNamer::begins_in_generated_code() const {
    const auto outermost = std::ranges::find_if(stack_, [&](const LocatedAddress& entry) {
        return symbolizer_[entry.location].is_generated || symbolizer_[entry.location].is_in_a_file;
    });
    return outermost == stack_.end() || symbolizer_[outermost->location].is_generated;
}

void StackNamer::name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                      const WalkedStack& walked, ProfileInfo& faults) {
    symbolizer_.begin_sample(*thread.process, std::chrono::nanoseconds{time}, is_monotonic_clock);
    for (const UnwoundFrame& frame : walked.user) {
        symbolizer_.prefetch(frame.address);
    }
    stack_.clear();
    for (auto frame = walked.user.rbegin(); frame != walked.user.rend(); ++frame) {
        stack_.push_back({frame->id == native_frame ? symbolizer_.at_user_address(frame->address)
                                                    : symbolizer_.of_jvm_frame(*frame),
                          frame->address.for_lookup()});
        if (const Location& location = symbolizer_[stack_.back().location]; location.is_park_hook) {
            stack_.pop_back();
        } else if (location.is_park_watcher) {
            stack_.pop_back();
            break;
        }
    }
    const bool is_cut =
        walked.end != StackEnd::root || (walked.follows_frame_pointers && begins_in_generated_code());
    if (walked.end == StackEnd::cut || (is_cut && options_.marks_short_chains)) {
        stack_.insert(stack_.begin(), {symbolizer_.of_label(truncated_frame_name), 0});
    }
    user_depth_ = stack_.size();
    thread_ = threads_.id_of(thread, time, walked.thread);
    const uint64_t cut =
        is_cut || (!stack_.empty() && symbolizer_[stack_.front().location].is_truncation) ? 1 : 0;
    const uint64_t unnamed = std::ranges::count_if(
        stack_, [&](const LocatedAddress& entry) { return symbolizer_[entry.location].is_unnamed; });
    faults.cut_stacks += cut;
    faults.unnamed_frames += unnamed;
    if (thread.process->code.source) {
        RecordedJvm& jvm = faults.jvm_with_pid(thread.process->pid);
        jvm.cut_stacks += cut;
        jvm.unnamed_frames += unnamed;
    }
    name_kernel(walked.kernel, faults);
}

void StackNamer::name_kernel(std::span<const uint64_t> chain, ProfileInfo& faults) {
    for (auto address = chain.rbegin(); address != chain.rend(); ++address) {
        stack_.push_back({symbolizer_.at_kernel_address(*address), *address});
        faults.unnamed_frames += symbolizer_[stack_.back().location].is_unnamed ? 1 : 0;
    }
}

void StackNamer::drop_plain_sleep() {
    // The waits that a program asks for, and the loss of a processor. One for a disk or for memory stays.
    static constexpr std::string_view plain_sleeps[] = {
        "futex_wait",      "nanosleep",         "epoll_",
        "ep_poll",         "_sys_poll",         "_sys_ppoll",
        "_sys_select",     "_sys_pselect",      "sk_wait_data",
        "sk_stream_wait",  "_recvmsg",          "_sys_accept",
        "_sys_connect",    "pipe_read",         "pipe_write",
        "n_tty_read",      "eventfd_read",      "inotify_read",
        "do_wait",         "sigtimedwait",      "sched_yield",
        "irqentry_exit",   "exit_to_user_mode", "preempt_schedule",
        "do_notify_resume"};
    const auto is_plain_sleep = [&](const LocatedAddress& entry) {
        const auto frames = symbolizer_.frames(entry.location);
        const std::string_view name = frames.empty() ? "" : recording.name(frames.front());
        return std::ranges::any_of(plain_sleeps, [&](std::string_view part) { return contains(name, part); });
    };
    if (user_depth_ > 0 && std::ranges::any_of(std::span{stack_}.subspan(user_depth_), is_plain_sleep)) {
        stack_.resize(user_depth_);
    }
}

void StackNamer::name_label(std::string_view text) {
    stack_.assign(1, {symbolizer_.of_label(text), 0});
    user_depth_ = 1;
    thread_ = 0;
}

void StackNamer::add_sample(Profile& track, RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                            uint64_t period, WalkedStack& walked) {
    // Asking is not free, so it is done for every 64th sample.
    const bool parks =
        options_.chains == nullptr && (parked_.size() % 64 != 0 || modules_.is_reading_kernel());
    const auto kernel = parks ? std::exchange(walked.kernel, {}) : walked.kernel;
    if (!parks) {
        add_parked();
    }
    name(thread, time, is_monotonic_clock, walked, track.info);
    const SampleQueue::Entry entry{
        .track = &track, .thread = thread_, .time = std::chrono::nanoseconds{time}, .period = period};
    parks ? parked_.push_back({entry, stack_, {kernel.begin(), kernel.end()}}) : enqueue(entry);
}

void StackNamer::add_parked() {
    for (Parked& sample : std::exchange(parked_, {})) {
        stack_ = std::move(sample.stack);
        name_kernel(sample.kernel, sample.entry.track->info);
        enqueue(sample.entry);
    }
}

void StackNamer::flush() {
    add_parked();
    queue_.flush();
}

void StackNamer::enqueue(SampleQueue::Entry entry) {
    last_stacks_.resize(std::max<size_t>(last_stacks_.size(), entry.thread + 1));
    auto& last = last_stacks_[entry.thread];
    const size_t shared = std::ranges::mismatch(stack_, last, {}, &LocatedAddress::location,
                                                &std::pair<LocationId, uint32_t>::first)
                              .in1 -
                          stack_.begin();
    entry.shared_frames = shared == 0 ? 0 : last[shared - 1].second;
    last.resize(stack_.size());
    for (size_t depth = shared; depth < stack_.size(); ++depth) {
        for (const FrameId frame : symbolizer_.frames(stack_[depth].location)) {
            queue_.add_frame(frame);
            ++entry.new_frames;
        }
        last[depth] = {stack_[depth].location, entry.shared_frames + entry.new_frames};
    }
    queue_.add(entry);
}

NamedStack StackNamer::keep() {
    queue_.flush();
    NamedStack kept{.thread = thread_, .chain = options_.chains != nullptr ? chain() : SavedChain{}};
    for (const LocatedAddress& entry : stack_) {
        for (const FrameId frame : symbolizer_.frames(entry.location)) {
            kept.id = recording.push(kept.id, frame);
        }
    }
    return kept;
}

SavedChain StackNamer::chain() {
    SavedChain chain{.kernel_count = stack_.size() - user_depth_};
    std::vector<FrameId> run;
    bool is_unnamed = false;
    for (const LocatedAddress& entry : stack_) {
        const Location& location = symbolizer_[entry.location];
        if (!location.is_kept_by_name || location.is_unnamed != is_unnamed) {
            options_.chains->append_addresses(recording, run, std::exchange(is_unnamed, location.is_unnamed),
                                              chain.addresses);
            run.clear();
        }
        if (location.is_kept_by_name) {
            std::ranges::copy(symbolizer_.frames(entry.location), std::back_inserter(run));
        } else {
            chain.addresses.push_back(entry.address);
        }
    }
    options_.chains->append_addresses(recording, run, is_unnamed, chain.addresses);
    std::ranges::reverse(chain.addresses);
    return chain;
}

}  // namespace perf_java

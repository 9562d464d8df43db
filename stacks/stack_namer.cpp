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
    const auto outermost = std::ranges::find_if(
        stack_, [&](LocationId id) { return symbolizer_[id].is_generated || symbolizer_[id].is_in_a_file; });
    return outermost == stack_.end() || symbolizer_[*outermost].is_generated;
}

void StackNamer::name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                      const WalkedStack& walked, ProfileInfo& faults) {
    name_user(thread, time, is_monotonic_clock, walked, faults);
    name_kernel(walked.kernel, faults);
}

/// Each pass waits for the cache misses of a whole stack at once.
void StackNamer::name_user(RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                           const WalkedStack& walked, ProfileInfo& faults) {
    symbolizer_.begin_sample(*thread.process, std::chrono::nanoseconds{time}, is_monotonic_clock);
    stack_.resize(walked.user.size());
    symbolizer_.find_known(walked.user, stack_);
    addresses_.clear();
    size_t depth = 0;
    uint64_t unnamed = 0;
    for (auto frame = walked.user.rbegin(); frame != walked.user.rend(); ++frame) {
        const LocationId id = symbolizer_.locate(*frame, stack_[frame - walked.user.rbegin()]);
        const Location& location = symbolizer_[id];
        if (location.is_park_watcher) {
            break;
        }
        if (location.is_park_hook) {
            continue;
        }
        stack_[depth++] = id;
        unnamed += location.is_unnamed ? 1 : 0;
        if (options_.chains != nullptr) {
            addresses_.push_back(frame->address.for_lookup());
        }
    }
    stack_.resize(depth);
    const bool is_cut =
        walked.end != StackEnd::root || (walked.follows_frame_pointers && begins_in_generated_code());
    if (walked.end == StackEnd::cut || (is_cut && options_.marks_short_chains)) {
        stack_.insert(stack_.begin(), symbolizer_.of_label(truncated_frame_name));
        addresses_.insert(addresses_.begin(), 0);
    }
    user_depth_ = stack_.size();
    thread_ = threads_.id_of(thread, time, walked.thread);
    const uint64_t cut = is_cut || (!stack_.empty() && symbolizer_[stack_.front()].is_truncation) ? 1 : 0;
    faults.cut_stacks += cut;
    faults.unnamed_frames += unnamed;
    if (thread.process->code.source) {
        RecordedJvm& jvm = faults.jvm_with_pid(thread.process->pid);
        jvm.cut_stacks += cut;
        jvm.unnamed_frames += unnamed;
    }
}

void StackNamer::name_kernel(std::span<const uint64_t> chain, ProfileInfo& faults) {
    for (auto address = chain.rbegin(); address != chain.rend(); ++address) {
        stack_.push_back(symbolizer_.at_kernel_address(*address));
        addresses_.push_back(*address);
        faults.unnamed_frames += symbolizer_[stack_.back()].is_unnamed ? 1 : 0;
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
    const auto is_plain_sleep = [&](LocationId id) {
        const auto frames = symbolizer_.frames(id);
        const std::string_view name = frames.empty() ? "" : recording.name(frames.front());
        return std::ranges::any_of(plain_sleeps, [&](std::string_view part) { return contains(name, part); });
    };
    if (user_depth_ > 0 && std::ranges::any_of(std::span{stack_}.subspan(user_depth_), is_plain_sleep)) {
        stack_.resize(user_depth_);
    }
}

void StackNamer::name_label(std::string_view text) {
    stack_.assign(1, symbolizer_.of_label(text));
    addresses_.assign(1, 0);
    user_depth_ = 1;
    thread_ = 0;
}

void StackNamer::add_sample(Profile& track, RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                            uint64_t period, const WalkedStack& walked) {
    // Asking is not free, so it is done once for each part.
    const bool has_room = !parked_.empty() && parked_.back().samples.size() < Parked::capacity;
    const bool parks = options_.chains == nullptr && (has_room || modules_.is_reading_kernel());
    if (!parks) {
        add_parked();
    } else if (!has_room) {
        parked_.emplace_back().samples.reserve(Parked::capacity);
    }
    name_user(thread, time, is_monotonic_clock, walked, track.info);
    const SampleQueue::Entry entry{&track, thread_, std::chrono::nanoseconds{time}, period};
    parks ? park(entry, walked.kernel) : enqueue(entry, walked.kernel);
}

void StackNamer::park(const SampleQueue::Entry& entry, std::span<const uint64_t> kernel) {
    Parked& part = parked_.back();
    part.samples.push_back(
        {entry, static_cast<uint32_t>(stack_.size()), static_cast<uint32_t>(kernel.size())});
    part.user.insert(part.user.end(), stack_.begin(), stack_.end());
    part.kernel.insert(part.kernel.end(), kernel.begin(), kernel.end());
}

/// Puts `kernel` on top of the current stack. A step of the queue is a location.
void StackNamer::enqueue(const SampleQueue::Entry& entry, std::span<const uint64_t> kernel) {
    name_kernel(kernel, entry.track->info);
    while (queue_.step_count() < symbolizer_.location_count()) {
        queue_.define_step(symbolizer_.frames(queue_.step_count()));
    }
    queue_.add(entry, stack_);
}

void StackNamer::add_parked() {
    for (; !parked_.empty(); parked_.pop_front()) {
        auto user = parked_.front().user.begin();
        std::span<const uint64_t> kernel = parked_.front().kernel;
        for (const auto& [entry, user_depth, kernel_depth] : parked_.front().samples) {
            stack_.assign(user, user + user_depth);
            addresses_.clear();
            enqueue(entry, kernel.first(kernel_depth));
            user += user_depth;
            kernel = kernel.subspan(kernel_depth);
        }
    }
}

void StackNamer::flush() {
    add_parked();
    queue_.flush();
}

NamedStack StackNamer::keep() {
    queue_.flush();
    NamedStack kept{.thread = thread_, .chain = options_.chains != nullptr ? chain() : SavedChain{}};
    for (const LocationId id : stack_) {
        for (const FrameId frame : symbolizer_.frames(id)) {
            kept.id = recording.push(kept.id, frame);
        }
    }
    return kept;
}

SavedChain StackNamer::chain() {
    SavedChain chain{.kernel_count = stack_.size() - user_depth_};
    std::vector<FrameId> run;
    bool is_unnamed = false;
    for (size_t depth = 0; depth < stack_.size(); ++depth) {
        const Location& location = symbolizer_[stack_[depth]];
        if (!location.is_kept_by_name || location.is_unnamed != is_unnamed) {
            options_.chains->append_addresses(recording, run, std::exchange(is_unnamed, location.is_unnamed),
                                              chain.addresses);
            run.clear();
        }
        if (location.is_kept_by_name) {
            std::ranges::copy(symbolizer_.frames(stack_[depth]), std::back_inserter(run));
        } else {
            chain.addresses.push_back(addresses_[depth]);
        }
    }
    options_.chains->append_addresses(recording, run, is_unnamed, chain.addresses);
    std::ranges::reverse(chain.addresses);
    return chain;
}

}  // namespace perf_java

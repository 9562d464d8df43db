#include "profile/sample_queue.h"

#include <algorithm>
#include <array>

namespace perf_java {

SampleQueue::Step SampleQueue::define_step(std::span<const FrameId> frames) {
    filling_.frames.insert(filling_.frames.end(), frames.begin(), frames.end());
    filling_.frame_counts.push_back(frames.size());
    return step_count_++;
}

void SampleQueue::add(const Entry& entry, std::span<const Step> steps) {
    constexpr size_t batch_size = 100'000;
    constexpr size_t cost_of_an_entry = 10;
    filling_.entries_and_depths.emplace_back(entry, steps.size());
    filling_.steps.insert(filling_.steps.end(), steps.begin(), steps.end());
    const size_t count = filling_.entries_and_depths.size();
    const size_t size = filling_.steps.size() + cost_of_an_entry * count;
    if (launch_ == std::launch::deferred) {
        // A small batch stays in the cache, and does not hold up whoever feeds the caller.
        if (size >= batch_size / 16) {
            flush();
        }
        return;
    }
    // A batch grows for a while rather than wait. Asking is not free, so it is done for every 64th entry.
    const auto is_idle = [&] {
        return !adding_.valid() ||
               (count % 64 == 0 && adding_.wait_for(std::chrono::seconds{}) != std::future_status::timeout);
    };
    if (size >= 8 * batch_size || (size >= batch_size && is_idle())) {
        take_batch();
        adding_ = std::async(launch_, &SampleQueue::add_taken_batch, this);
    }
}

void SampleQueue::flush() {
    take_batch();
    add_taken_batch();
}

void SampleQueue::take_batch() {
    if (adding_.valid()) {
        adding_.get();
    }
    std::swap(filling_, taken_);
    filling_.entries_and_depths.clear();
    filling_.steps.clear();
    filling_.frames.clear();
    filling_.frame_counts.clear();
}

/// A sample is added some turns after its stack is made, and its place in the track is fetched meanwhile.
void SampleQueue::add_taken_batch() {
    std::span<const FrameId> frames = taken_.frames;
    for (const uint32_t count : taken_.frame_counts) {
        frames_of_step_.push_back({count, count == 1 ? frames[0] : static_cast<uint32_t>(frames_.size())});
        frames_.insert(frames_.end(), frames.begin(), frames.begin() + (count == 1 ? 0 : count));
        frames = frames.subspan(count);
    }
    constexpr size_t lag = 8;
    std::array<Sample, lag> waiting;
    const auto& entries = taken_.entries_and_depths;
    std::span<const Step> steps = taken_.steps;
    for (size_t turn = 0; turn < entries.size() + lag; ++turn) {
        Sample& sample = waiting[turn % lag];
        if (turn >= lag) {
            const Entry& entry = entries[turn - lag].first;
            entry.track->add_period(sample, entry.period);
        }
        if (turn < entries.size()) {
            const auto& [entry, depth] = entries[turn];
            sample = {stack_of(entry.thread, steps.first(depth)), entry.thread, entry.time};
            entry.track->prefetch(sample);
            steps = steps.subspan(depth);
        }
    }
}

StackId SampleQueue::stack_of(ThreadId thread, std::span<const Step> steps) {
    last_paths_.resize(std::max<size_t>(last_paths_.size(), thread + 1));
    Path& path = last_paths_[thread];
    const size_t shared = std::ranges::mismatch(steps, path.steps).in1 - steps.begin();
    for (const Step step : steps.subspan(shared)) {
        prefetch_bytes(&frames_of_step_[step]);
    }
    path.steps.assign(steps.begin(), steps.end());
    path.stacks.resize(std::max(path.stacks.size(), steps.size()));
    StackId stack = shared == 0 ? empty_stack : path.stacks[shared - 1];
    for (size_t depth = shared; depth < steps.size(); ++depth) {
        const StepFrames& own = frames_of_step_[steps[depth]];
        for (const FrameId frame :
             std::span{own.count == 1 ? &own.only_or_first : frames_.data() + own.only_or_first, own.count}) {
            stack = tables_.push(stack, frame);
        }
        path.stacks[depth] = stack;
    }
    return stack;
}

}  // namespace perf_java

#include "profile/sample_queue.h"

#include <algorithm>
#include <array>

namespace perf_java {

void SampleQueue::add(const Entry& entry) {
    constexpr size_t batch_size = 100'000;
    constexpr size_t cost_of_an_entry = 10;
    filling_.entries.push_back(entry);
    if (filling_.frames.size() + cost_of_an_entry * filling_.entries.size() >= batch_size) {
        take_batch();
        adding_ = std::async(&SampleQueue::add_taken_batch, this);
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
    filling_.entries.clear();
    filling_.frames.clear();
}

void SampleQueue::add_taken_batch() {
    auto frame = taken_.frames.begin();
    for (const Entry& entry : taken_.entries) {
        last_stacks_.resize(std::max<size_t>(last_stacks_.size(), entry.thread + 1));
        std::vector<StackId>& path = last_stacks_[entry.thread];
        path.resize(entry.shared_frames + entry.new_frames);
        StackId stack = entry.shared_frames == 0 ? empty_stack : path[entry.shared_frames - 1];
        for (size_t depth = entry.shared_frames; depth < path.size(); ++depth) {
            stack = path[depth] = tables_.push(stack, *frame++);
        }
        entry.track->add_period({stack, entry.thread, entry.time}, entry.period);
    }
}

}  // namespace perf_java

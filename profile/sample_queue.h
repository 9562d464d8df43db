#pragma once

#include <future>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Builds a recording's stacks and samples on a second thread, while the first names the next ones.
///
/// Batches are added one at a time and in order, so the result is the same with any number of processors.
/// Until `flush`, the caller may intern, but must leave the stacks and the samples alone.
class SampleQueue {
public:
    struct Entry {
        /// Its tables are the queue's. It has one or two metrics.
        Profile* track = nullptr;
        ThreadId thread = 0;
        /// The stack begins with this many frames of the thread's last one.
        uint32_t shared_frames = 0;
        uint32_t new_frames = 0;
        std::chrono::nanoseconds time{};
        /// A metric that counts samples gets 1, and the other gets this.
        uint64_t period = 1;
    };

    explicit SampleQueue(StackTables tables) : tables_{std::move(tables)} {}

    /// A sample's new frames come first, from the root on, and then its entry.
    void add_frame(FrameId frame) { filling_.frames.push_back(frame); }
    void add(const Entry& entry);
    void flush();

private:
    /// Each thread writes to cache lines of its own.
    struct alignas(64) Batch {
        std::vector<Entry> entries;
        std::vector<FrameId> frames;
    };

    void take_batch();
    void add_taken_batch();

    Batch filling_;
    Batch taken_;
    StackTables tables_;
    /// For each thread, the stack that ends at each depth of its last sample.
    std::vector<std::vector<StackId>> last_stacks_;
    /// Last, so that its end is awaited before the others go.
    std::future<void> adding_;
};

}  // namespace perf_java

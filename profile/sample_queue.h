#pragma once

#include <future>
#include <span>
#include <vector>

#include "os/parallel.h"
#include "profile/profile.h"

namespace perf_java {

/// Builds a recording's stacks and samples on a second thread, while the first names the next ones.
///
/// A stack comes as steps. A step is the caller's number for what gives some frames, such as an address or a
/// row of text. A thread's stack mostly begins like its last one, and only the steps after that are looked
/// at.
///
/// Batches are added one at a time and in order, so the result is the same with any number of processors.
/// Until `flush`, the caller may intern, but must leave the stacks and the samples alone.
class SampleQueue {
public:
    using Step = uint32_t;

    struct Entry {
        /// Its tables are the queue's. It has one or two metrics.
        Profile* track = nullptr;
        ThreadId thread = 0;
        std::chrono::nanoseconds time{};
        /// A metric that counts samples gets 1, and the other gets this.
        uint64_t period = 1;
    };

    /// `std::launch::deferred` does it all on the caller's thread.
    explicit SampleQueue(StackTables tables, std::launch launch = launch_beside())
        : launch_{launch}, tables_{std::move(tables)} {}

    /// How many steps are defined. They are numbered from 0.
    size_t step_count() const { return step_count_; }
    /// Gives the next step these frames, the outermost first.
    Step define_step(std::span<const FrameId> frames);

    /// `steps` begin at the root.
    void add(const Entry& entry, std::span<const Step> steps);
    void flush();

private:
    /// Each thread writes to cache lines of its own.
    struct alignas(64) Batch {
        std::vector<std::pair<Entry, uint32_t>> entries_and_depths;
        std::vector<Step> steps;
        /// The frames of the steps that are new, end to end, and how many each has.
        std::vector<FrameId> frames;
        std::vector<uint32_t> frame_counts;
    };
    /// A thread's last steps, and the stack that ends with each.
    struct Path {
        std::vector<Step> steps;
        std::vector<StackId> stacks;
    };
    /// Most steps have one frame, which takes no second cache miss.
    struct StepFrames {
        uint32_t count = 0;
        /// The frame, or where in `frames_` they begin.
        uint32_t only_or_first = 0;
    };

    void take_batch();
    void add_taken_batch();
    StackId stack_of(ThreadId thread, std::span<const Step> steps);

    size_t step_count_ = 0;
    const std::launch launch_;
    Batch filling_;

    // The second thread's.
    Batch taken_;
    StackTables tables_;
    std::vector<StepFrames> frames_of_step_;
    std::vector<FrameId> frames_;
    std::vector<Path> last_paths_;
    /// Last, so that its end is awaited before the others go.
    std::future<void> adding_;
};

}  // namespace perf_java

#pragma once

#include <vector>

#include "formats/perf_data/records.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java {

class JvmUnwinder;

enum class StackEnd : uint8_t {
    /// The thread's first frame, for all that is known.
    root,
    /// The walk failed, or the snapshot was too short.
    cut,
    /// The kernel follows no more frame pointers than this.
    depth_limit,
};

/// A sample's frames before they have names. Both lists are leaf first.
struct WalkedStack {
    std::vector<uint64_t> kernel;
    std::vector<UnwoundFrame> user;
    StackEnd end = StackEnd::root;
    /// The user's part came from frame pointers, which most code does not keep.
    bool follows_frame_pointers = false;
};

/// Takes the frames from the sample's call chain, and from its snapshot if it has one.
///
/// Without an unwinder, a snapshot is walked by its frame pointers.
void walk_sample(const SampleRecord& sample, JvmUnwinder* unwinder, WalkedStack& stack);

/// The same for a sample whose registers are another processor's, which leaves its call chain.
void walk_foreign_sample(const SampleRecord& sample, WalkedStack& stack);

/// False if the thread is running or has ended.
bool walk_blocked_thread(pid_t tid, JvmUnwinder& unwinder, WalkedStack& stack);

}  // namespace perf_java

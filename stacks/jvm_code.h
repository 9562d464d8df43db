#pragma once

#include <functional>

#include "stacks/raw_records.h"
#include "stacks/symbols/jit_files.h"
#include "stacks/unwind/jvm_unwinder.h"

namespace perf_java {

/// What a recorder knows of one running JVM. Every part is optional, and may be set or changed between
/// records.
struct JavaSource {
    /// The code that the agent has announced, which is all up to `timeline_until`.
    const CodeTimeline* timeline = nullptr;
    std::chrono::nanoseconds timeline_until = std::chrono::nanoseconds::max();
    /// Reads the JVM's memory.
    JvmUnwinder* unwinder = nullptr;
    /// A thread's whole name at a sample's time. Nothing if the JVM does not know the thread, and empty if it
    /// is not certain which name it had.
    std::function<std::optional<std::string>(const hotspot::NameQuestion&)> thread_name;
};

/// A sample's frames before they have names. Both lists are leaf first.
struct WalkedStack {
    std::span<const uint64_t> kernel;
    std::vector<UnwoundFrame> user;
    StackEnd end = StackEnd::root;
    /// The user's part came from frame pointers, which most code does not keep.
    bool follows_frame_pointers = false;
    /// What was read of the thread along with its stack.
    hotspot::ThreadIdentity thread;
};

/// The pc, and then the return addresses that the frame pointers lead to.
std::vector<uint64_t> chain_of_frame_pointers(const Registers& registers, const unwind::StackMemory& memory);

/// What lay at an address of one process's generated code at a time.
///
/// It alone chooses where that is learnt, in this order: the JVM's memory, the agent's announcements, a
/// journal that covers the time, and the map. The two files are for a JVM that no recorder watches, since a
/// map is one instant and may name code that has been replaced.
class JvmCode {
public:
    struct Found {
        /// At most one is set.
        const PlacedCode* code = nullptr;
        const Symbol* map_line = nullptr;
        /// The same address gives the same answer before this time, until `set_time` or `files` says
        /// otherwise.
        std::chrono::nanoseconds good_until{};
    };

    /// `start` is when the process began, or 0 if the recording does not say.
    JvmCode(pid_t pid, std::chrono::nanoseconds start) : files_{std::make_shared<JitFiles>(pid, start)} {}

    /// Takes the frames from the sample's snapshot if it has one, and otherwise from its chain. Without the
    /// JVM's memory, a snapshot is walked by its frame pointers.
    void walk(const RawSample& sample, std::chrono::nanoseconds time, WalkedStack& stack) const;
    /// False if the thread is running or has ended, or the JVM's memory cannot be read.
    bool walk_blocked(const LookRecord& look, WalkedStack& stack) const;

    void walk_unmounted(const hotspot::UnmountedThreads::Found& thread, WalkedStack& stack) const;

    /// Sets the time for the calls below. True if earlier answers no longer hold.
    bool set_time(std::chrono::nanoseconds time, bool is_monotonic_clock);
    /// For an address that the walk has left without a frame.
    Found find(uint64_t address);
    const JvmFrame& frame(JvmFrameId id) const { return source->unwinder->frame(id); }
    /// What the agent knows better than the walk did, or null.
    const PlacedCode* correction_of(const UnwoundFrame& walked) const;

    JvmUnwinder* unwinder() const { return source ? source->unwinder : nullptr; }
    JitFiles& files() const { return *files_; }

    std::shared_ptr<const JavaSource> source;

private:
    const PlacedCode* announced_at(uint64_t address) const;

    /// A child shares them until it calls exec.
    std::shared_ptr<JitFiles> files_;
    std::chrono::nanoseconds time_{};
    bool is_monotonic_clock_ = false;
    bool uses_journal_ = false;
};

}  // namespace perf_java

#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "hotspot/live_jvm.h"
#include "stacks/unwind/walker.h"

namespace perf_java {

/// Walks the stacks of one JVM's threads, Java or not, without frame pointers.
///
/// An interpreted method can be read only while its class is loaded, so pass samples within a second or so.
/// Times are CLOCK_MONOTONIC. Nothing here throws, whatever the bytes hold.
class JvmUnwinder {
public:
    /// `jvm` must outlive this object.
    explicit JvmUnwinder(hotspot::LiveJvm& jvm) : jvm_{jvm} {}
    JvmUnwinder(const JvmUnwinder&) = delete;
    JvmUnwinder& operator=(const JvmUnwinder&) = delete;

    /// The JVM keeps records between safepoints for the code that it compiles while an agent listens.
    void note_agent() { has_agent_ = true; }

    /// Only where there is a `native_arch`. The result lasts until the next call.
    const UnwoundStack& unwind(std::chrono::nanoseconds time, const Registers& registers,
                               const unwind::StackMemory& stack);

    struct Job {
        std::chrono::nanoseconds time{};
        const Registers* registers = nullptr;
        const unwind::StackMemory* stack = nullptr;
    };
    /// The same for many samples, on this thread and `helpers` more. The results are in the jobs' order.
    std::span<const UnwoundStack> unwind_all(std::span<const Job> jobs, size_t helpers);

    /// The stack of a thread that is blocked at this moment. Null if it runs or has ended.
    /// The texts are those of the thread's files under /proc, if the caller has just read them.
    const UnwoundStack* unwind_blocked(pid_t tid, std::string_view syscall = {},
                                       std::string_view schedstat = {});

    /// For frame-pointer chains: appends the frames at `address`, innermost first.
    /// False, with nothing appended, if no code of the JVM's lay there at `time`.
    bool append_frames_at(std::chrono::nanoseconds time, CodeAddress address,
                          std::vector<UnwoundFrame>& frames);

    /// Ids and references last until `forget_frames`, which keeps an endless recording's memory bounded.
    const JvmFrame& frame(JvmFrameId id) const { return code_map_.frame(id); }
    void forget_frames();

    /// How many samples so far had their newest Java frame at a pc without a debug record, in a method with
    /// inlined ones. Without -XX:+DebugNonSafepoints its inlined frames are those of the next call or
    /// safepoint.
    uint64_t approximate_leaf_count() const { return approximate_leaves_; }

private:
    /// Walks beside this unwinder, with caches and frame ids of its own.
    struct Helper {
        std::unique_ptr<JvmUnwinder> unwinder;
        /// Ours for each of its ids, as far as they are known.
        std::vector<JvmFrameId> own_ids;
    };

    void walk(std::chrono::nanoseconds time, const Registers& registers, const unwind::StackMemory& stack);
    void walk_blocked(pid_t tid, const Registers& registers, size_t most_bytes);
    void count_if_approximate(CodeAddress newest_java_address);

    hotspot::LiveJvm& jvm_;
    unwind::ProcessLibraries libraries_{jvm_.pid(), jvm_.memory()};
    unwind::CodeMap code_map_{jvm_.code(), libraries_};
    std::unique_ptr<unwind::Walker> walker_ =
        native_arch() != nullptr ? native_arch()->make_walker(code_map_) : nullptr;
    UnwoundStack result_;
    std::string live_stack_;
    std::vector<Helper> helpers_;
    std::vector<UnwoundStack> results_;
    /// Read at the first sample in compiled code, by when the JVM has taken in its arguments.
    std::optional<bool> has_debug_flag_;
    bool has_agent_ = false;
    uint64_t approximate_leaves_ = 0;
};

}  // namespace perf_java

#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "stacks/unwind/arch.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java {

namespace hotspot {
class LiveJvm;
}
class CodeTimeline;

/// Walks the stacks of one JVM's threads, Java or not, without frame pointers.
///
/// Interpreted methods can be named only while their class is loaded, so pass samples within a second or so.
/// Times are CLOCK_MONOTONIC. Nothing here throws, whatever the bytes hold.
class JvmUnwinder {
public:
    /// `jvm` must outlive this object.
    explicit JvmUnwinder(hotspot::LiveJvm& jvm);
    JvmUnwinder(const JvmUnwinder&) = delete;
    JvmUnwinder& operator=(const JvmUnwinder&) = delete;
    ~JvmUnwinder();

    /// Takes from the agent's timeline the names that memory does not give. It has all events up to
    /// `complete_until`, so call this again as that moves on.
    void use_timeline(const CodeTimeline* timeline, std::chrono::nanoseconds complete_until);

    /// `stack` holds the bytes from sp up, cut to the sample's `dyn_size`. The result lasts until the next
    /// call.
    const UnwoundStack& unwind(std::chrono::nanoseconds time, const Registers& registers,
                               std::string_view stack);

    /// The stack of a thread that is blocked at this moment. Null if it runs or has ended.
    const UnwoundStack* unwind_blocked(pid_t tid);

    /// For frame-pointer chains: appends the frames at `address`, innermost first.
    /// False, with nothing appended, if no code of the JVM's lay there at `time`.
    bool name_address(std::chrono::nanoseconds time, uint64_t address, bool is_leaf,
                      std::vector<UnwoundFrame>& frames);

    /// Ids and references last until `forget_frames`, which keeps an endless recording's memory bounded.
    const JvmFrame& frame(JvmFrameId id) const;
    void forget_frames();

    /// How many samples so far had their newest Java frame at a pc without a debug record, in a method with
    /// inlined ones. Without -XX:+DebugNonSafepoints its inlined frames are those of the next call or
    /// safepoint.
    uint64_t approximate_leaf_count() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace perf_java

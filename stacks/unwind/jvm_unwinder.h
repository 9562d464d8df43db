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
    explicit JvmUnwinder(hotspot::LiveJvm& jvm)
        : JvmUnwinder{jvm, std::make_shared<unwind::ProcessLibraries>(jvm.pid(), jvm.memory())} {}
    JvmUnwinder(const JvmUnwinder&) = delete;
    JvmUnwinder& operator=(const JvmUnwinder&) = delete;

    hotspot::LiveJvm& jvm() const { return jvm_; }

    /// Give it each new mapping of code, after the samples from before it.
    void note_mapping(const Mapping& code);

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
    const UnwoundStack* unwind_blocked(pid_t tid, std::string_view syscall, std::string_view schedstat,
                                       hotspot::ThreadIdentity& identity);

    /// The stack of a virtual thread that is on no carrier at this moment.
    const UnwoundStack& unwind_unmounted(std::span<const std::string> chunks);

    /// For frame-pointer chains: appends the frames at `address`, innermost first.
    /// False, with nothing appended, if no code of the JVM's lay there at `time`.
    bool append_frames_at(std::chrono::nanoseconds time, CodeAddress address,
                          std::vector<UnwoundFrame>& frames);

    /// Ids and references last until `forget_frames`, which keeps an endless recording's memory bounded.
    const JvmFrame& frame(JvmFrameId id) const { return code_map_.frame(id); }
    void forget_frames();

    /// For the newest Java frame of the last walk: its compiled method, and what is known of the place in it.
    /// The method is null if that frame is not compiled.
    std::pair<std::shared_ptr<const hotspot::CodeBlob>, unwind::Placement> newest_compiled_code();

    JvmFrameId label(std::string_view text) { return code_map_.label(text); }

private:
    JvmUnwinder(hotspot::LiveJvm& jvm, std::shared_ptr<unwind::ProcessLibraries> libraries)
        : jvm_{jvm}, libraries_{std::move(libraries)} {}

    /// Walks beside this unwinder, with caches and frame ids of its own.
    struct Helper {
        std::unique_ptr<JvmUnwinder> unwinder;
        /// Ours for each of its ids, as far as they are known.
        std::vector<JvmFrameId> own_ids;
    };

    void begin(std::chrono::nanoseconds time);
    void walk_blocked(pid_t tid, const Registers& registers, size_t most_bytes,
                      std::span<const std::string> chunks);

    hotspot::LiveJvm& jvm_;
    std::shared_ptr<unwind::ProcessLibraries> libraries_;
    unwind::CodeMap code_map_{jvm_.code(), *libraries_};
    std::unique_ptr<unwind::Walker> walker_ =
        native_arch() != nullptr ? native_arch()->make_walker(code_map_) : nullptr;
    UnwoundStack result_;
    std::string live_stack_;
    std::vector<Helper> helpers_;
    std::vector<UnwoundStack> results_;
};

}  // namespace perf_java

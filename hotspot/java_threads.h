#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "hotspot/java_heap.h"

namespace perf_java::hotspot {

/// Where a Java thread left Java code, as HotSpot notes it on each call into native code or the JVM.
struct LastJavaFrame {
    uint64_t pc = 0;
    uint64_t sp = 0;
    /// 0 unless the frame is interpreted.
    uint64_t fp = 0;
};

/// The JVM's records of its threads, each of which is given as its JavaThread*.
class JavaThreads {
public:
    JavaThreads(pid_t pid, const Memory& memory, const Vm& vm, const JavaHeap& heap);

    /// By the thread's id in the caller's pid namespace. 0 if the JVM has no such Java thread.
    uint64_t find(pid_t tid);
    bool has_own_ids() const { return has_own_ids_; }

    /// Gives each with the id that the JVM sees, until `visit` returns false.
    void visit_newest_first(const std::function<bool(uint64_t id, uint64_t thread)>& visit) const;
    uint64_t id_of(uint64_t thread) const;
    std::optional<LastJavaFrame> last_java_frame(uint64_t thread) const;

    /// Empty if it cannot be read.
    std::string name(uint64_t thread) const;

    /// For each, what one reference field of its Thread holds, not decoded. That takes three calls for all.
    std::vector<uint64_t> raw_fields(std::span<const uint64_t> threads, uint64_t offset) const;
    /// From JDK 11 on.
    std::vector<uint64_t> all() const;

    /// For `HeapPaths::thread_slot`.
    uint16_t slot_in_control_block() const;

private:
    pid_t pid_;
    bool has_own_ids_;
    const Memory& memory_;
    const Vm& vm_;
    const JavaHeap& heap_;
    /// By the id that the JVM sees.
    std::unordered_map<uint64_t, uint64_t> threads_;
    /// How often each id has been asked for in vain.
    std::unordered_map<uint64_t, uint64_t> misses_;
};

}  // namespace perf_java::hotspot

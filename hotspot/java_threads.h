#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "hotspot/java_objects.h"
#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// Where a Java thread left Java code, as HotSpot notes it on each call into native code or the JVM.
struct LastJavaFrame {
    uint64_t pc = 0;
    uint64_t sp = 0;
    /// 0 unless the frame is interpreted.
    uint64_t fp = 0;
};

/// Finds the JVM's record of a thread, by the thread's id in the caller's pid namespace.
class JavaThreads {
public:
    JavaThreads(pid_t pid, const Memory& memory, const Vm& vm) : pid_{pid}, memory_{memory}, vm_{vm} {}

    std::string name(pid_t tid) { return name_at(find(tid)); }
    std::optional<LastJavaFrame> last_java_frame(pid_t tid);

    /// Gives each JavaThread* with the id that the JVM sees, until `visit` returns false.
    void visit_newest_first(const std::function<bool(uint64_t id, uint64_t thread)>& visit) const;
    uint64_t id_of(uint64_t thread) const;
    /// Empty if it cannot be read.
    std::string name_at(uint64_t thread);

private:
    /// The JavaThread*, or 0.
    uint64_t find(pid_t tid);

    pid_t pid_;
    const Memory& memory_;
    const Vm& vm_;
    /// By the id that the JVM sees.
    std::unordered_map<uint64_t, uint64_t> threads_;
    /// How often each id has been asked for in vain.
    std::unordered_map<uint64_t, uint64_t> misses_;
    std::optional<JavaObjects> objects_;
};

}  // namespace perf_java::hotspot

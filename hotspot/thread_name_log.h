#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "hotspot/java_threads.h"

namespace perf_java::hotspot {

/// Notes the names of threads as they start. A sample comes a tenth of a second late, and by then the JVM has
/// forgotten a thread that served one request. The kernel keeps only 15 bytes of its name.
class ThreadNameLog {
public:
    ThreadNameLog(pid_t pid, const Memory& memory, const Vm& vm);

    /// Reads the threads that have started since the last look, and tells if there were any. For one thread
    /// to call.
    bool look(std::chrono::nanoseconds now);
    /// What the thread that perf knows as `tid` was called within the last minute, or empty. For any thread.
    std::string name(pid_t tid) const;

private:
    /// Every half minute the newer generation replaces the older, which bounds the memory.
    struct Generation {
        /// By the id that the JVM sees.
        std::unordered_map<uint64_t, std::string> names;
        /// The id that the JVM sees by the one that we see, for a JVM in its own pid namespace.
        std::unordered_map<pid_t, pid_t> inner_ids;
    };

    void note_inner_ids();

    pid_t pid_;
    bool has_own_pids_;
    JavaThreads threads_;
    std::chrono::nanoseconds next_generation_{};
    /// Held to change the generations, and to read them on another thread than the one that looks.
    mutable std::mutex mutex_;
    Generation newer_;
    Generation older_;
};

}  // namespace perf_java::hotspot

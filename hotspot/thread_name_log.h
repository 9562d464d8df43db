#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>

#include "hotspot/code_source.h"
#include "hotspot/java_threads.h"

namespace perf_java::hotspot {

/// What a sampler knows of a thread whose whole name it has not read.
struct NameQuestion {
    /// As the sampler sees it.
    pid_t tid = -1;
    std::chrono::nanoseconds time{};
    /// The 15 bytes that the kernel had then.
    std::string_view kernel_name;
    /// When the thread had last given the kernel a name, or 0. Only a thread that renames itself does, and
    /// never the main thread (JVM_SetNativeThreadName in prims/jvm.cpp).
    std::chrono::nanoseconds renamed_at{};
};

/// Which thread had which name when, from looking again and again.
///
/// A sample comes a tenth of a second late. By then the JVM has forgotten a thread that served one request,
/// and a worker may be named after its next job.
class ThreadNameLog {
public:
    using Time = std::chrono::nanoseconds;

    ThreadNameLog(pid_t pid, const Memory& memory, const Vm& vm, const JavaHeap& heap)
        : pid_{pid}, heap_{heap}, threads_{pid, memory, vm, heap} {}

    /// These three are for one thread to call. The first reads the threads that have started since its last
    /// call, and tells if there were any.
    bool look_for_new();
    void look_at_all();
    /// Looks at the threads that were renamed lately, and tells if there are any.
    bool look_at_restless();

    /// For any thread. Nothing if the thread has not been seen in the last minute, and empty if its name at
    /// that time is not certain.
    std::optional<std::string> name(const NameQuestion& question) const;

private:
    struct Name {
        std::string text;
        TimeSpan seen;
        /// Of the long gaps between two looks that found it.
        Time longest_gap{};
        Time last_gap_end{};

        void see_again(Time time);
        /// Whether the thread may have taken another name and this one again, with no look in between.
        bool may_hide_another(const NameQuestion& question) const;
    };

    struct Entry {
        /// The JavaThread*.
        uint64_t thread = 0;
        /// A name is read again only if the reference to it has changed.
        uint64_t reference = 0;
        int failed_reads = 0;
        Time last_use{};
        /// Oldest first.
        std::deque<Name> names;
    };

    void note_inner_ids();
    void look_at(std::span<const uint64_t> ids);
    void read_name(uint64_t id, Entry& entry);

    pid_t pid_;
    const JavaHeap& heap_;
    JavaThreads threads_;
    Time next_forgetting_{};
    /// When each was last renamed.
    std::unordered_map<uint64_t, Time> restless_;
    /// A thread that has renamed itself unseen, or 0.
    mutable std::atomic<uint64_t> doubted_ = 0;
    /// Held to change the rest, and to read it on another thread than the one that looks.
    mutable std::mutex mutex_;
    /// By the id that the JVM sees.
    std::unordered_map<uint64_t, Entry> entries_;
    /// That id by the one that we see, for a JVM in its own pid namespace.
    std::unordered_map<pid_t, pid_t> inner_ids_;
};

}  // namespace perf_java::hotspot

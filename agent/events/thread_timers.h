#pragma once

#include <unordered_map>

#include "agent/events/snapshot_handler.h"

namespace perf_java::agent {

/// A timer on the CPU time of each of the JVM's threads, for one client.
///
/// One timer for the whole process would wake blocked threads, and make their calls fail. A thread's own
/// expires while it runs. HotSpot's threads get theirs as they start, and those of native libraries when the
/// list of threads is read next.
class ThreadTimers {
public:
    ThreadTimers() = default;
    ThreadTimers(const ThreadTimers&) = delete;
    ThreadTimers& operator=(const ThreadTimers&) = delete;
    ~ThreadTimers();

    /// `ring` is the client's file. `interval` is in nanoseconds.
    Outcome start(const Descriptor& ring, uint64_t interval);
    /// Call it several times a second.
    Outcome keep_up();

private:
    struct Timer {
        int id = -1;
        /// The number of the last listing that had its thread.
        uint32_t listing = 0;
    };

    /// For each thread that starts, on that thread.
    static void add_current_thread();
    void add(int32_t tid);
    void list_threads();
    void delete_all();

    SnapshotOutlet* outlet_ = nullptr;
    Time next_listing_{};

    /// The rest is guarded by the lock in thread_timers.cpp.
    int signal_ = 0;
    size_t spare_timers_ = 0;
    uint32_t listing_ = 0;
    uint64_t random_ = 0;
    std::unordered_map<int32_t, Timer> timers_;
    ThreadTimers* next_ = nullptr;
};

}  // namespace perf_java::agent

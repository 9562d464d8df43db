#pragma once

#include <pthread.h>

#include <functional>
#include <string>

#include "agent/core/system.h"
#include "agent/events/calls/call_stack.h"
#include "agent/events/calls/count_table.h"

USE_OLDEST_GLIBC(pthread_getspecific);

/// What the probes keep for each thread. Counts belong to a native thread, so that no two processors write to
/// the same memory. A stack belongs to a Java thread, and a virtual one has it only while it is in a call.
namespace perf_java::agent {

/// A native thread's calls under one name of its own, or of the virtual threads that it carries.
struct NamedCounts {
    std::string name;
    bool is_virtual = false;
    CountTable table{count_memory};
};

/// It lasts as long as its native thread. Its tables go at the end of each recording.
struct alignas(64) CallThread {
    /// Null if there is no memory for it.
    CountTable* counts() { return current_counts != nullptr ? current_counts : find_counts(); }
    CountTable* find_counts();

    /// A probe holds it for all that it does to the tables, also to the shared ones. It guards those up to
    /// the gap.
    SpinLock lock;
    CountTable* current_counts = nullptr;
    CallStack* stack = nullptr;
    /// For the next virtual thread that needs one.
    CallStack* spare_stack = nullptr;
    std::vector<NamedCounts> all_counts;
    /// Of the Java thread that ran the last probe. Virtual ones have `*` for their last number.
    std::string name;
    bool is_virtual = false;
    /// 0 for a carrier.
    int64_t java_id = 0;

    /// These are the thread's own. The key tells when its name has changed.
    uint64_t name_key = UINT64_MAX;
    uint64_t random = 0;
    /// How long it has just waited to enter the method with that `method_hash`, unless that is 0.
    uint64_t waited = 0;
    uint16_t waited_in = 0;
    /// It is running Java code for the agent.
    bool is_muted = false;

    /// The rest are changed under the list's mutex.
    int32_t tid = 0;
    bool has_ended = false;
    CallThread* next = nullptr;
    CallThread** link_to_this = nullptr;
};

struct StackBucket {
    SpinLock lock;
    CallStack* first;
};

class CallThreads {
public:
    /// Null if there is no memory for it.
    CallThread* current() {
        void* known = has_key_ ? pthread_getspecific(key_) : nullptr;
        return known != nullptr ? static_cast<CallThread*>(known) : add_current();
    }

    StackBucket& bucket_of(int64_t virtual_id) const {
        return buckets_[virtual_id * 40'507 & (bucket_count - 1)];
    }

    /// False if there is no memory.
    bool open(bool has_virtual_threads);
    /// No probe may begin to use the tables any more. This waits for those that do.
    void close();

    /// Empties the counts of each thread, or of those that have ended, into `take`.
    void collect_counts(bool only_ended, const std::function<void(CallCounts)>& take);
    /// `time` is on the probes' clock. `take` also gets Java's id of a platform thread, or 0.
    void list_open_calls(uint64_t time, const std::function<void(CallCounts, int64_t java_id)>& take);
    /// Counts and frees what virtual threads have left that is only a constructor, which went into its
    /// `super(...)` before `time`. That has thrown, and nothing else will tell.
    CallCounts take_failed_constructors(uint64_t time);

private:
    static constexpr size_t bucket_count = 1 << 16;

    CallThread* add_current();
    void on_thread_end(CallThread& thread);
    static void remove(CallThread& thread);
    /// Locks each bucket that has a stack.
    void for_each_bucket(const std::function<void(StackBucket&)>& visit);

    pthread_key_t key_{};
    bool has_key_ = false;
    StackBucket* buckets_ = nullptr;
    std::mutex mutex_;
    CallThread* first_ = nullptr;
};

inline constinit CallThreads call_threads;

}  // namespace perf_java::agent

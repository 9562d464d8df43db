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

/// It lasts as long as its native thread. Its tables go at the end of each recording.
struct alignas(64) CallThread {
    /// A probe holds it for all that it does to the tables, also to the shared ones.
    SpinLock lock;
    /// The thread is running Java code for the agent.
    bool is_muted = false;
    std::atomic<bool> wants_name{true};
    CountTable counts;
    CallStack* stack = nullptr;
    /// For the next virtual thread that needs one.
    CallStack* spare_stack = nullptr;
    uint64_t random = 0;
    uint32_t tries_for_name = 0;

    /// The rest are changed under the list's mutex.
    int32_t tid = 0;
    bool has_ended = false;
    std::string name;
    CallThread* next = nullptr;
    CallThread** link_to_this = nullptr;
};

struct StackBucket {
    SpinLock lock;
    CallStack* first;
};

class CallThreads {
public:
    CallThreads();

    /// Null if there is no memory for it.
    CallThread* current() {
        void* known = has_key_ ? pthread_getspecific(key_) : nullptr;
        return known != nullptr ? static_cast<CallThread*>(known) : add_current();
    }
    void rename(CallThread& thread, std::string name);

    StackBucket& bucket_of(int64_t virtual_id) const {
        return buckets_[virtual_id * 40'507 & (bucket_count - 1)];
    }

    /// False if there is no memory.
    bool open(bool has_virtual_threads);
    /// No probe may begin to use the tables any more. This waits for those that do.
    void close();

    /// Empties the counts of each thread, or of those that have ended, into `take`.
    void collect_counts(bool only_ended, const std::function<void(CallCounts)>& take);
    /// `time` is on the probes' clock.
    void list_open_calls(uint64_t time, const std::function<void(CallCounts)>& take);

private:
    static constexpr size_t bucket_count = 1 << 16;

    CallThread* add_current();
    void on_thread_end(CallThread& thread);
    static void remove(CallThread& thread);

    pthread_key_t key_{};
    bool has_key_ = false;
    StackBucket* buckets_ = nullptr;
    std::mutex mutex_;
    CallThread* first_ = nullptr;
};

extern CallThreads& call_threads;

}  // namespace perf_java::agent

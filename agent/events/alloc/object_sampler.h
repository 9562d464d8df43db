#pragma once

#include <pthread.h>

#include <atomic>

#include "agent/events/alloc/unsampled_threads.h"

namespace perf_java::agent {

/// Has the JVM report the objects at each thread's SamplePoints, and tells them from the others that it
/// reports.
///
/// The JVM's own interval is two bytes meanwhile. So it reports a new thread's first object, and each report
/// leaves a tiny countdown, which is then replaced. A JVM whose countdown is not found chooses the samples
/// itself.
class ObjectSampler {
public:
    explicit ObjectSampler(Mailbox& mailbox) : mailbox_{mailbox}, unsampled_{mailbox} {}

    /// These four are for the agent's thread. Call `open` before the JVM samples.
    void open(JNIEnv* jni);
    void close(JNIEnv* jni);
    void set_interval(uint32_t interval);
    void refresh(JNIEnv* jni);

    /// For each object that the JVM reports, on its thread. If it is a sample, the interval that it stands
    /// for.
    std::optional<uint32_t> judge(JNIEnv* jni, jthread thread, uint64_t size);

private:
    bool is_countdown(JNIEnv* jni, uint64_t value);
    /// Has the JVM report the current thread at most `distance` bytes on. It has just reported an object of
    /// `size`.
    void set_alarm(JNIEnv* jni, uint64_t distance, uint64_t size) const;

    Mailbox& mailbox_;
    UnsampledThreads unsampled_;
    std::optional<ThreadHeap> heap_;
    /// Of a thread's points.
    pthread_key_t key_{};
    int jdk_version_ = 0;
    std::atomic<uint32_t> interval_{default_allocation_interval};
    /// Differs for each `open`. 0 while the JVM chooses the samples.
    std::atomic<uint64_t> round_{0};
    std::atomic<bool> has_found_countdown_{false};
    std::atomic<uint64_t> last_drawn_{0};
    std::atomic<int> doubts_{0};
    bool has_warned_ = false;
};

}  // namespace perf_java::agent

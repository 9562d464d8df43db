#pragma once

#include <map>
#include <mutex>
#include <set>

#include "agent/core/mailbox.h"
#include "agent/events/alloc/thread_heap.h"

namespace perf_java::agent {

/// The threads that were running when sampling began, and that the JVM has not reported yet.
///
/// Compiled code allocates without a word until the thread's buffer is used up, and only the thread itself
/// can safely shorten its buffer. What it allocates until then is posted as a sample without a class or a
/// stack.
class UnsampledThreads {
public:
    explicit UnsampledThreads(Mailbox& mailbox) : mailbox_{mailbox} {}

    /// Call it before the JVM samples.
    void open(JNIEnv* jni, const ThreadHeap& heap);
    /// Has each of them reported as early as can be. Any Java thread may call it.
    void clear_countdowns(JNIEnv* jni);
    void close(JNIEnv* jni);
    /// Posts what they have allocated since the last call.
    void refresh(JNIEnv* jni);

    /// For the current thread, which is sampled from this count of its bytes on.
    void remove_current(JNIEnv* jni, std::optional<uint64_t> count);

private:
    struct Listed {
        jthread object = nullptr;
        uint64_t count = 0;
        /// What `clear_countdowns` has replaced, or 0.
        uint64_t own_countdown = 0;
        int32_t tid = 0;
        std::string name;

        /// Of the bytes up to `new_count`, if there are any.
        std::optional<StackSample> advance(std::optional<uint64_t> new_count);
    };

    /// Gives the old value, or 0 if the thread has ended or is changing it. The caller has the lock.
    uint64_t swap_countdown(JNIEnv* jni, uint64_t address, const Listed& listed, uint64_t value) const;
    static void JNICALL on_thread_end(jvmtiEnv* env, JNIEnv* jni, jthread thread);

    Mailbox& mailbox_;
    ThreadHeap heap_;
    /// For the ends of threads. An ending thread waits for the lock, so its memory is there while that is
    /// held.
    jvmtiEnv* env_ = nullptr;
    std::mutex mutex_;
    /// Both are by the address of HotSpot's thread.
    std::map<uint64_t, Listed> listed_;
    std::optional<std::set<uint64_t>> ended_while_listing_;
};

}  // namespace perf_java::agent

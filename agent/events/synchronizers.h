#pragma once

#include <array>

#include "agent/core/java.h"

namespace perf_java::agent {

/// Reads what a parking thread waits for, if that queues its threads: an AbstractQueuedSynchronizer, its twin
/// with a long state, or a StampedLock. Conditions, futures and pools are none of these.
class Synchronizers {
public:
    /// For the agent's thread, before the other functions. It keeps a reference to three of the JDK's
    /// classes, which are never unloaded. False if this JDK lacks one.
    bool look_up(JNIEnv* jni);

    /// The thread's `parkBlocker` if that is a synchronizer, and else null.
    jobject blocker_of(JNIEnv* jni, jthread thread) const;

    /// Stands for the node with which `thread` is first or last in the queue, and is 0 if it is neither.
    ///
    /// Each attempt to acquire has a node of its own, so a thread that wakes and parks with the same ticket
    /// is still in the same wait. The first does so when it loses the lock to a newcomer, and the last when
    /// it had a permit left from earlier.
    uint32_t ticket_of(JNIEnv* jni, jobject synchronizer, jthread thread) const;

private:
    struct Queue {
        jclass type = nullptr;
        jfieldID head = nullptr;
        jfieldID tail = nullptr;
        jfieldID next = nullptr;
        /// Null if this JDK's queue has another shape. Each park then counts as a wait.
        jfieldID waiter = nullptr;
    };

    /// The names of the queue's two ends begin with `prefix`.
    static Queue look_up_queue(JNIEnv* jni, const std::string& name, const std::string& prefix,
                               const std::string& node, const char* waiter);
    const Queue* queue_of(JNIEnv* jni, jobject object) const;

    bool is_complete_ = false;
    jfieldID park_blocker_ = nullptr;
    std::array<Queue, 3> queues_;
};

}  // namespace perf_java::agent

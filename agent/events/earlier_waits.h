#pragma once

#include <unordered_map>

#include "agent/events/lock_waits.h"
#include "agent/events/synchronizers.h"

namespace perf_java::agent {

/// Finds the platform threads that wait for a lock already when a recording begins, as deadlocked ones do.
/// All of it is for the agent's thread.
///
/// A thread that parked before the hook was there does not wake through it. So these are looked at until they
/// have moved on, and a wait whose end nobody tells lasts until the last look that found it.
class EarlierWaits {
public:
    EarlierWaits(LockWaits& waits, const Synchronizers& synchronizers)
        : waits_{waits}, synchronizers_{synchronizers} {}

    void find(JNIEnv* jni);
    void look_again(JNIEnv* jni);
    void forget(JNIEnv* jni);

private:
    struct AwaitedLock {
        WaitEvent::Kind kind;
        std::string signature;
    };

    jint state_of(JNIEnv* jni, jthread thread) const;
    std::optional<AwaitedLock> lock_awaited_by(JNIEnv* jni, jthread thread) const;

    LockWaits& waits_;
    const Synchronizers& synchronizers_;
    jfieldID thread_status_ = nullptr;
    /// By Java's id.
    std::unordered_map<int64_t, jweak> threads_;
};

}  // namespace perf_java::agent

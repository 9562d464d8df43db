#include "agent/events/earlier_waits.h"

#include "agent/events/java_thread.h"
#include "agent/events/thread_ids.h"
#include "protocol/lock_names.h"

namespace perf_java::agent {

// Before JDK 10, GetThreadState locks a mutex of HotSpot's thread, which may have ended and been freed
// meanwhile. That hangs the JVM. Up to JDK 18 the Java object has the same bits in a field.
jint EarlierWaits::state_of(JNIEnv* jni, jthread thread) const {
    if (thread_status_ != nullptr) {
        return jni->GetIntField(thread, thread_status_);
    }
    jint state = 0;
    jvmti->GetThreadState(thread, &state);
    return state;
}

std::optional<EarlierWaits::AwaitedLock> EarlierWaits::lock_awaited_by(JNIEnv* jni, jthread thread) const {
    const jint state = thread != nullptr ? state_of(jni, thread) : 0;
    if ((state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) != 0) {
        // HotSpot grants can_get_current_contended_monitor only at start-up.
        return AwaitedLock{WaitEvent::Kind::monitor, std::string{unknown_monitor_signature}};
    }
    jobject blocker =
        (state & JVMTI_THREAD_STATE_PARKED) != 0 ? synchronizers_.blocker_of(jni, thread) : nullptr;
    if (blocker == nullptr) {
        return std::nullopt;
    }
    std::optional<std::string> lock = lock_of_synchronizer(signature_of_object(jni, blocker));
    jni->DeleteLocalRef(blocker);
    return lock ? std::optional{AwaitedLock{WaitEvent::Kind::park, std::move(*lock)}} : std::nullopt;
}

void EarlierWaits::find(JNIEnv* jni) {
    thread_status_ = field_of_thread(jni, "threadStatus", "I");
    const ThreadIds ids{jni};
    for_each_thread(jni, [&](jthread thread) {
        if (std::optional<AwaitedLock> lock = lock_awaited_by(jni, thread)) {
            const int64_t java_id = java_id_of(jni, thread);
            waits_.adopt(java_id, ids.find(thread), lock->kind, std::move(lock->signature));
            if (jweak& known = threads_[java_id]; known == nullptr) {
                known = jni->NewWeakGlobalRef(thread);
                jni->ExceptionClear();
            }
        }
    });
    waits_.post_waits_from_before(jni, now());
}

void EarlierWaits::look_again(JNIEnv* jni) {
    std::erase_if(threads_, [&](const auto& entry) {
        const auto& [java_id, weak] = entry;
        jthread thread = jni->NewLocalRef(weak);
        const Time time = now();
        const bool waits = lock_awaited_by(jni, thread).has_value();
        jni->DeleteLocalRef(thread);
        const bool goes_on = waits_.note_look(jni, java_id, waits ? std::optional{time} : std::nullopt);
        if (!goes_on) {
            jni->DeleteWeakGlobalRef(weak);
        }
        return !goes_on;
    });
}

void EarlierWaits::forget(JNIEnv* jni) {
    for (const auto& [java_id, weak] : std::exchange(threads_, {})) {
        jni->DeleteWeakGlobalRef(weak);
    }
}

}  // namespace perf_java::agent

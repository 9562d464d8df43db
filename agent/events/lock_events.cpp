// The stack is taken before the wait, so that the agent adds nearly nothing to the time for which the monitor
// is held. That also lets a client count a wait that never ends.

#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

// JVMTI's storage, unlike the C library's, goes with a virtual thread that changes its carrier.
void JNICALL on_wait_start(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject monitor) {
    const uint64_t id = new_sample_id();
    if (jvmti->SetThreadLocalStorage(nullptr, reinterpret_cast<void*>(id)) != JVMTI_ERROR_NONE) {
        lock_events().mailbox.count_dropped();
    } else if (!post_stack_sample(lock_events().mailbox, jni, thread,
                                  {.id = id, .class_signature = signature_of_object(jni, monitor)})) {
        jvmti->SetThreadLocalStorage(nullptr, nullptr);
    }
}

void JNICALL on_wait_end(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jthread /*thread*/, jobject /*monitor*/) {
    void* id = nullptr;
    if (jvmti->GetThreadLocalStorage(nullptr, &id) == JVMTI_ERROR_NONE && id != nullptr) {
        post_release(lock_events().mailbox, reinterpret_cast<uint64_t>(id));
        jvmti->SetThreadLocalStorage(nullptr, nullptr);
    }
}

class LockEvents final : public EventSource {
public:
    // The end is turned on first, so that no start lacks it.
    LockEvents()
        : EventSource{"events of monitors",
                      {.can_generate_monitor_events = 1},
                      {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, JVMTI_EVENT_MONITOR_CONTENDED_ENTER}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.MonitorContendedEnter = on_wait_start;
        callbacks.MonitorContendedEntered = on_wait_end;
    }
};

LockEvents& lock_source = immortal<LockEvents>();

}  // namespace

EventSource& lock_events() {
    return lock_source;
}

}  // namespace perf_java::agent

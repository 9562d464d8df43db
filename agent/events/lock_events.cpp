// The stack is taken before the wait, so that the agent adds nearly nothing to the time for which the monitor
// is held. That also lets a client count a wait that never ends.

#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

// A thread has one wait at a time, so its number is the wait's id.
void JNICALL on_wait_start(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject monitor) {
    Mailbox& mailbox = source_of(Topic::locks).mailbox;
    if (const uint64_t id = number_of_this_thread(); id != 0) {
        post_stack_sample(mailbox, jni, thread,
                          {.id = id, .class_signature = signature_of_object(jni, monitor)});
    } else {
        mailbox.count_dropped();
    }
}

void JNICALL on_wait_end(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jthread /*thread*/, jobject /*monitor*/) {
    source_of(Topic::locks).mailbox.post_always(Release{now(), number_of_this_thread()});
}

class LockEvents final : public EventSource {
public:
    // The end is turned on first, so that no start lacks it.
    LockEvents()
        : EventSource{{Topic::locks},
                      "events of monitors",
                      {.can_generate_monitor_events = 1},
                      {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, JVMTI_EVENT_MONITOR_CONTENDED_ENTER}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.MonitorContendedEnter = guarded<Topic::locks, on_wait_start>;
        callbacks.MonitorContendedEntered = guarded<Topic::locks, on_wait_end>;
    }
};

[[maybe_unused]] const LockEvents& lock_source = immortal<LockEvents>();

}  // namespace
}  // namespace perf_java::agent

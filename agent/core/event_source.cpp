#include "agent/core/event_source.h"

namespace perf_java::agent {

Outcome EventSource::turn_on() {
    if (is_on_) {
        return std::nullopt;
    }
    if (Outcome failure = prerequisite() != nullptr ? prerequisite()->turn_on() : Outcome{}) {
        return failure;
    }
    if (const jvmtiError error = jvmti->AddCapabilities(&capabilities_); error != JVMTI_ERROR_NONE) {
        return explain_missing_capability(error);
    }
    set_up();
    mailbox.open();
    for (const jvmtiEvent event : events_) {
        if (const jvmtiError error = jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
            error != JVMTI_ERROR_NONE) {
            release();
            return refusal(what_, error);
        }
    }
    is_on_ = true;
    return std::nullopt;
}

void EventSource::turn_off(JNIEnv* jni) {
    if (std::exchange(is_on_, false)) {
        clean_up(jni);
        release();
    }
}

void EventSource::release() {
    // These fail only once the JVM is exiting, and a closed mailbox takes nothing in any case.
    mailbox.close();
    for (const jvmtiEvent event : events_) {
        jvmti->SetEventNotificationMode(JVMTI_DISABLE, event, nullptr);
    }
    jvmti->RelinquishCapabilities(&capabilities_);
}

EventSource& source_of(Topic topic) {
    switch (topic) {
        case Topic::threads:
            return thread_events();
        case Topic::gc:
            return gc_events();
        case Topic::classes:
            return class_events();
        case Topic::allocations:
            return allocation_events();
        case Topic::locks:
            return lock_events();
        case Topic::exceptions:
            return exception_events();
        default:
            return code_events();
    }
}

}  // namespace perf_java::agent

#pragma once

#include "agent/core/java.h"
#include "agent/events/calls/call_threads.h"

/// What a probe asks of the JVM, seldom. Each function is a guarded step.
namespace perf_java::agent {

struct ProbingThread {
    JNIEnv* jni = nullptr;
    /// 0 for a platform thread.
    int64_t virtual_id = 0;
    bool is_carrier = false;
};

/// For `exit`. Unless the call `has_stack`, the JVM is asked nothing. False if it was not posted.
bool post_timed_call(const ProbingThread& thread, TimedCall call);

/// For `enter`: whether a constructor with that `constructor_hash` is above the method that is being entered.
bool is_among_callers(JNIEnv* jni, uint16_t constructor);

void learn_thread_name(JNIEnv* jni, CallThread& thread);

}  // namespace perf_java::agent

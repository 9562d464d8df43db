#pragma once

#include "agent/core/java.h"
#include "agent/events/calls/call_threads.h"

/// What a probe asks of the JVM, seldom.
namespace perf_java::agent {

struct ProbingThread {
    JNIEnv* jni = nullptr;
    /// 0 for a platform thread.
    int64_t virtual_id = 0;
    bool is_carrier = false;
};

/// For `exit`. Unless the call `has_stack`, the JVM is asked nothing. False if it was not posted.
bool post_timed_call(const ProbingThread& thread, TimedCall call);

struct LongOpenCall {
    uint64_t length = 0;
    int64_t java_id = 0;
    int32_t tid = 0;
};

/// For the agent's thread. Posts the stacks of the threads whose calls are the longest, as calls that count
/// 0.
void post_stacks_of_open_calls(JNIEnv* jni, std::vector<LongOpenCall> calls);

/// Its `method_hash`, or 0.
uint16_t hash_of_method(JNIEnv* jni, jmethodID method);

/// For `enter`: whether a method with that hash is above the one that is being entered.
bool is_among_callers(JNIEnv* jni, uint16_t hash);

/// Has the thread's next calls counted under that name, which may be null.
void rename_thread(CallThread& thread, const ProbingThread& java, jstring name);

}  // namespace perf_java::agent

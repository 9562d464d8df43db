#pragma once

#include "agent/core/event_source.h"

namespace perf_java::agent {

/// Adds the calling thread, its Java stack and the time to `sample`, and posts it, after the description of
/// each method that the subscribers do not know yet. False if it was dropped. Call it inside a callback.
bool post_stack_sample(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample);

}  // namespace perf_java::agent

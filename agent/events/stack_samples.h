#pragma once

#include "agent/core/event_source.h"

namespace perf_java::agent {

/// One more than a sample keeps, which shows that a stack is cut.
constexpr jint frames_to_ask_for = 2048 + 1;

/// Adds the calling thread and its Java stack to `sample`, and the time unless it has one. Then posts it,
/// after the description of each method that the subscribers do not know yet. False if it was dropped. Call
/// it inside a callback.
bool post_stack_sample(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample,
                       jint skipped_frames = 0);

/// The same in two steps, for another thread's stack. The caller sets `sample.tid`.
void set_stack(StackSample& sample, std::span<const jvmtiFrameInfo> frames);
bool post_sample_of(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample);

}  // namespace perf_java::agent

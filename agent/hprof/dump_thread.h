#pragma once

#include <jni.h>

/// The thread that makes the dumps for SIGQUIT.
///
/// From JDK 26 on, an exiting JVM waits a minute for the callbacks that are under way, and meanwhile lets no
/// safepoint begin (JvmtiEventController::vm_death). A dump needs safepoints, so it must not be a callback.
namespace perf_java::agent {

/// At VMInit. False if the JVM has no thread or descriptor to spare.
bool start_dump_thread(JNIEnv* jni, void (*dump)(JNIEnv* jni));
/// Returns at once. Requests that come during a dump are served by one more.
void request_dump();
/// The thread ends after the dump that it may be in.
void stop_dump_thread();

}  // namespace perf_java::agent

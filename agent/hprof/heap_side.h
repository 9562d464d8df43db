#pragma once

#include <jvmti.h>

#include "agent/core/system.h"
#include "protocol/hprof_settings.h"

/// The library's part of `heap=`, which talks to record/hprof/heap_part.h. It is called only with
/// `heap_sites` or `heap_dump`, and each call is a guarded step.
///
/// libhprof.so has its own copy of agent/core/{guard,java,runtime,system}.cpp. The callbacks of that `jvmti`
/// are taken, so events and tags need another environment.
namespace perf_java::agent {

/// In Agent_OnLoad. A failure is printed, and the JVM does not start.
Outcome load_heap_side(JavaVM* jvm, Descriptor socket, const hprof::Settings& settings);

/// At VMInit, on the main thread, after the rest of the library has started.
void start_heap_side(JNIEnv* jni);

enum class Garbage : uint8_t { collected, left };

/// Ahead of each `dump_heap_side`, on its thread. If the JVM begins to exit meanwhile, it may return only
/// once it is called for the exit, or `stop_heap_side` is. So those must not wait for it.
Garbage collect_for_heap_side(JNIEnv* jni, bool is_exiting);

/// For each dump, one at a time, while the server is in `HeapPart::take`. The thread is that of
/// dump_thread.h, or the one that posts VMDeath. It must return if the socket closes.
void dump_heap_side(JNIEnv* jni, Garbage garbage);

/// Once, on any thread: after the last dump, or when the server has gone. It may come before
/// `start_heap_side`, which is then not called. The JVM may run on, so turn the events off.
void stop_heap_side();

}  // namespace perf_java::agent

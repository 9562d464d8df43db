#pragma once

#include <jvmti.h>

#include <cstdint>

namespace perf_java::agent {

/// The thread's number in the file, from 200001 on. The first call for a thread tells the server of it. All
/// virtual threads share one number. Gives 0 before VMInit, and for a thread that has ended.
///
/// Call it in a guarded step that holds no Lock. It allocates no Java object, and runs no Java code.
uint32_t hprof_thread_number(JNIEnv* jni, jthread thread);

/// The same, but 0 for a platform thread that has no number yet.
uint32_t known_thread_number(JNIEnv* jni, jthread thread);

/// At VMInit: numbers the main thread, turns on the events for the two functions below, and numbers the
/// threads that there are.
void start_numbering_threads(JNIEnv* jni, jthread main_thread);
void note_thread_start(JNIEnv* jni, jthread thread);
/// False if the server has gone.
bool note_thread_end(JNIEnv* jni, jthread thread);

}  // namespace perf_java::agent

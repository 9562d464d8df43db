#pragma once

#include <jvmti.h>

#include <cstdint>

namespace perf_java::agent {

/// The thread's number in the file, from 200001 on. The first call for a thread tells the server of it. All
/// virtual threads share one number. Gives 0 before VMInit, and for a thread that has ended.
///
/// Call it in a guarded step that holds no Lock. It allocates no Java object, and runs no Java code.
uint32_t hprof_thread_number(JNIEnv* jni, jthread thread);

}  // namespace perf_java::agent

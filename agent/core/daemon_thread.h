#pragma once

#include <jvmti.h>

namespace perf_java::agent {

/// It is in the system's group, where an application that counts its own threads does not see it.
jvmtiError start_daemon_thread(JNIEnv* jni, const char* name, jvmtiStartFunction body);

}  // namespace perf_java::agent

#pragma once

#include <jvmti.h>

/// The WAIT and WAITED lines, and which object a thread waits on. From JDK 23 on JVMTI does not tell that, so
/// the object gets a tag.
namespace perf_java::agent {

/// False if the server has gone.
bool note_wait_start(JNIEnv* jni, jthread thread, jobject monitor, jlong timeout_ms);
bool note_wait_end(JNIEnv* jni, jthread thread, jobject monitor);

/// 0 if the thread is in no wait that began after VMInit. After 2^28 objects the tags repeat.
jlong tag_of_awaited_object(jthread thread);

}  // namespace perf_java::agent

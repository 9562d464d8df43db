#pragma once

#include <functional>

#include "agent/core/java.h"

/// Questions about a Thread object that run no Java code, so any callback may ask them. `thread` may be null.
namespace perf_java::agent {

/// What `Thread.threadId()` gives. 0 for a thread whose object is still being made.
int64_t java_id_of(JNIEnv* jni, jthread thread);
bool is_virtual_thread(JNIEnv* jni, jthread thread);

/// A field of java.lang.Thread, or null if this JDK has none. Unlike the rest, it is not for a callback,
/// where finding the class could run the application's class loader.
jfieldID field_of_thread(JNIEnv* jni, const char* name, const char* type);

/// The platform threads. A reference is good during the call only.
void for_each_thread(JNIEnv* jni, const std::function<void(jthread)>& visit);

}  // namespace perf_java::agent

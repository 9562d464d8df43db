#pragma once

#include <vector>

#include "agent/hprof/heap_objects.h"

/// Tells live objects from garbage by a walk from the roots.
namespace perf_java::agent {

/// Local references to all that the roots reach, or nothing if the JVM refuses.
std::vector<jobject> reachable_objects(JNIEnv* jni);

/// Drops the gathered objects that the roots do not reach, which needs no collector. Weak references are
/// followed like any other. False if the JVM refuses.
bool drop_unreachable(JNIEnv* jni, TrackedObjects& objects);

}  // namespace perf_java::agent

#pragma once

#include <string>

#include "agent/core/java.h"

namespace perf_java::agent {

/// Retransforms each loaded class that can be and whose signature is one of the `lines`, so that the JVM
/// drops the code that it has compiled from it. The agent changes no byte, and other agents are asked again
/// as usual.
Outcome retransform_classes(JNIEnv* jni, const std::string& lines);

}  // namespace perf_java::agent

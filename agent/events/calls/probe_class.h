#pragma once

#include "agent/core/java.h"

/// The one class that the agent adds to a JVM. It is in java.lang, which every module reads and every class
/// loader leaves to the JVM. It cannot be unloaded, and serves all later recordings.
namespace perf_java::agent {

constexpr std::string_view probe_class_prefix = "java/lang/PerfJavaCalls";

bool has_virtual_threads();

/// For the agent's thread. Does nothing if it is done.
Outcome define_probe_class(JNIEnv* jni);

const std::string& probe_class_name();

/// Has the loader find the class, so that rewritten code will. A sandbox's loader may refuse.
bool can_see_probes(JNIEnv* jni, jobject loader);

}  // namespace perf_java::agent

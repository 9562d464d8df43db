#pragma once

#include "agent/classes/loaded_classes.h"

namespace perf_java::agent {

/// `reason` completes "It is left alone, since".
using Refused = std::function<void(const LoadedClass& loaded, const std::string& reason)>;

constexpr std::string_view swapped_reason = "another agent has redefined it, and this JDK would undo that";

/// In small groups, since each pauses the JVM. Tells of each class that stays as it is.
void retransform(JNIEnv* jni, std::span<const LoadedClass* const> classes, const Refused& refused);

/// Has the JIT drop the code of the classes whose signatures are the `lines`, by retransforming them with no
/// change of ours.
Outcome retransform_classes(JNIEnv* jni, const std::string& lines);

}  // namespace perf_java::agent

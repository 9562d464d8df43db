#pragma once

#include <jni.h>

#include "agent/bytecode/class_file.h"

/// Which methods are left alone, whatever the pattern says.
namespace perf_java::agent {

/// It has no source of its own: a lambda's class, the glue of method handles, or our probes. It is passed
/// over without a word.
bool is_glue_class(std::string_view name);

/// Completes "It is left alone, since". Empty if the method may be instrumented.
std::string_view reason_to_leave_alone(const bytecode::ClassFile& file, const bytecode::MethodInfo& method,
                                       bool is_of_boot_loader);

constexpr std::string_view native_reason = "it is native";
constexpr std::string_view intrinsic_reason = "the JVM runs code of its own in its place";

/// For JDK 8, whose class files do not mark intrinsics. Nothing if the JVM does not tell either.
std::optional<bool> is_intrinsic_in_jdk_8(jmethodID method);

/// Whether a class of the boot loader may run while a virtual thread is being mounted or unmounted.
bool may_run_in_switch(std::string_view class_name);

}  // namespace perf_java::agent

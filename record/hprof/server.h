#pragma once

#include <sys/types.h>

#include <string_view>

namespace perf_java::hprof {

/// Serves the libhprof.so that has started this process, with the descriptors of protocol/hprof_messages.h.
///
/// It returns at once, and an orphan does the work. So a program that waits for its children or kills them
/// does not meet it, and neither does a signal to the JVM's process group. The orphan ends when the JVM does.
void serve_library(pid_t jvm, std::string_view options);

}  // namespace perf_java::hprof

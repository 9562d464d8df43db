#pragma once

#include <sys/resource.h>

namespace perf_java {

/// Lets this process open as many files as its hard limit allows, for work on every JVM at once.
inline void raise_descriptor_limit() {
    rlimit open_files{};
    getrlimit(RLIMIT_NOFILE, &open_files);
    open_files.rlim_cur = open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &open_files);
}

}  // namespace perf_java

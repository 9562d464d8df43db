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

/// Raises the hard limit to `count` if this program may, for a child that raises its soft limit by itself.
inline void ask_for_descriptors(rlim_t count) {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max < count) {
        limit.rlim_max = count;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

}  // namespace perf_java

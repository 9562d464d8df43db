#pragma once

#include <cstdint>

namespace perf_java::hprof {

/// What the library must know of the options, which the server has parsed.
struct Settings {
    bool heap_sites = false;
    bool heap_dump = false;
    bool cpu_samples = false;
    bool cpu_times = false;
    bool monitor = false;
    bool lineno = true;
    bool thread = false;
    bool dumps_on_exit = true;
    uint32_t depth = 4;
    /// The JVM's own descriptor that the profile goes to, or 0. It must append, or the program would write
    /// over the profile.
    uint32_t shared_descriptor = 0;
};

}  // namespace perf_java::hprof

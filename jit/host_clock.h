#pragma once

#include <chrono>

namespace perf_java {

/// CLOCK_MONOTONIC as it is outside any time namespace. The kernel stamps samples with that, so journals, the
/// agent and the recorder all keep it, wherever they run. After the first call, a signal handler may call it.
std::chrono::nanoseconds host_clock_now();

/// What the calling thread has used. Unlike the clock, it measures the cost of a job on a busy machine too.
std::chrono::nanoseconds thread_cpu_time();

}  // namespace perf_java

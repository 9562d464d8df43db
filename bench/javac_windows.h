#pragma once

#include <chrono>

#include "bench/harness.h"

namespace perf_java::bench {

/// A warm JVM that runs javac only when asked, so that a profiler's start and end stay out of the windows.
class JavacWindows {
public:
    explicit JavacWindows(const Words& flags = {});

    pid_t pid() const { return jvm_.pid(); }
    std::string pid_text() const { return jvm_.pid_text(); }
    /// Compiles for this long, and gives the rounds a second.
    double throughput(std::chrono::milliseconds length);
    /// One short window, after a moment that is not counted.
    double settled_throughput();

private:
    TempFolder classes_;
    Workload jvm_;
};

/// How many pairs of windows to measure: BENCH_PAIRS, or else `usual`. More give a narrower interval.
int window_pairs(int usual);

}  // namespace perf_java::bench

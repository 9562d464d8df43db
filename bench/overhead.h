#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "bench/harness.h"

/// What a profiler costs javac, on a machine whose speed swings by more than that from second to second.
///
/// Two JVMs take turns in windows of 50 ms, and one of them is profiled. Then the other is, which cancels the
/// difference between the two. Each such pair of blocks gives one estimate.
namespace perf_java::bench {

/// A warm JVM that runs javac only when asked.
class JavacWindows {
public:
    JavacWindows();

    pid_t pid() const { return jvm_.pid(); }
    /// Compiles for this long, and gives the rounds a second.
    double throughput(std::chrono::milliseconds length);

private:
    TempFolder classes_;
    Workload jvm_;
};

/// A profiler that runs for as long as this object lives.
struct RunningProfiler {
    virtual ~RunningProfiler() = default;
    /// Its process outside the JVM, or 0. That is stopped during the other JVM's windows, so that all its
    /// work falls into those that count against it.
    virtual pid_t own_process() const { return 0; }
};

/// Prints the slowdown with its 95% confidence interval. A profiler's first second is left out.
/// BENCH_PAIRS sets the number of pairs of blocks: more give a narrower interval.
void measure_overhead(const std::string& title,
                      const std::function<std::unique_ptr<RunningProfiler>(pid_t jvm)>& start);

}  // namespace perf_java::bench

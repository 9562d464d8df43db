#include "bench/running_record.h"

namespace perf_java::bench {
namespace {

/// async-profiler keeps several events only in a JFR file, which must be named at the start.
class RunningAsyncProfilerToJfr : public RunningProfiler {
public:
    RunningAsyncProfilerToJfr(const std::string& tree, pid_t jvm)
        : program_{tree + "/build/bin/asprof"}, jvm_{std::to_string(jvm)} {
        run_or_throw({program_, "start", "-e", "cpu", "-i", "10101010", "--wall", "10101010", "--alloc",
                      "512k", "--lock", "0", "-f", folder_ / "all.jfr", jvm_});
    }
    ~RunningAsyncProfilerToJfr() override { run_program({program_, "stop", jvm_}); }

private:
    TempFolder folder_;
    std::string program_;
    std::string jvm_;
};

void measure_all_events() {
    const TempFolder folder;
    for (const char* sampler : {"bpf", "timer"}) {
        measure_overhead(std::string{"javac under perf-java record -e all --sampler "} + sampler,
                         [&](pid_t jvm) {
                             auto record = std::make_unique<RunningRecord>(
                                 jvm, Words{"-e", "all", "--sampler", sampler}, folder / "%e");
                             record->wait_for_output("Recording cpu too");
                             return record;
                         });
    }
    // It comes last, since it keeps the JVM's one right to sample the heap.
    if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
        measure_overhead("javac under async-profiler's cpu, wall, alloc and lock",
                         [&](pid_t jvm) { return std::make_unique<RunningAsyncProfilerToJfr>(*tree, jvm); });
    }
}

const Benchmark all_events_benchmark{"all-events", measure_all_events};

}  // namespace
}  // namespace perf_java::bench

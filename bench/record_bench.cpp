#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "bench/running_record.h"
#include "os/clock.h"
#include "os/text.h"

namespace perf_java::bench {
namespace {

using namespace std::chrono_literals;

Words at_rate(int hz) {
    return {"-F", std::to_string(hz)};
}

double resident_mib(pid_t pid) {
    const std::string status = read_file(fmt::format("/proc/{}/status", pid));
    return std::stod(status.substr(status.find("VmRSS:") + 6)) / 1024;
}

pid_t perf_under(pid_t recorder) {
    return std::stoi(run_program({"pgrep", "-P", std::to_string(recorder)}).out);
}

void measure_slowdown() {
    const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR");
    for (const int hz : {99, 999}) {
        measure_overhead(fmt::format("javac under perf-java record -F {}", hz),
                         [&](pid_t jvm) { return std::make_unique<RunningRecord>(jvm, at_rate(hz)); });
    }
    for (const int hz : tree ? std::vector{99, 999} : std::vector<int>{}) {
        const Words flags{"-e", "cpu", "-i", std::to_string(1'000'000'000 / hz)};
        measure_overhead(fmt::format("javac under async-profiler at {} Hz", hz), [&](pid_t jvm) {
            return std::make_unique<RunningAsyncProfiler>(*tree, jvm, flags);
        });
    }
}

void measure_own_cost() {
    JavacWindows javac;
    for (const int hz : {99, 999}) {
        RunningRecord record{javac.pid(), at_rate(hz)};
        const pid_t perf = perf_under(record.pid());
        javac.throughput(3s);
        const auto start = monotonic_now();
        const double own_before = cpu_seconds_of(record.pid());
        const double perf_before = cpu_seconds_of(perf);
        javac.throughput(10s);
        const double seconds = in_seconds(monotonic_now() - start);
        fmt::print(
            "Recording javac at {} Hz: perf-java {:.1f}% of a core and {:.0f} MiB, perf {:.1f}% and {:.0f} "
            "MiB\n",
            hz, 100 * (cpu_seconds_of(record.pid()) - own_before) / seconds, resident_mib(record.pid()),
            100 * (cpu_seconds_of(perf) - perf_before) / seconds, resident_mib(perf));
        fmt::print("  {}\n", record.end());
    }
}

/// Churn never stops making new code, threads and names. With --every, no profile piles them up.
void measure_long_recording() {
    Workload jvm{default_jdk(), {"-Xmx64m", "Churn", "700"}};
    RunningRecord record{jvm.pid(), at_rate(99)};
    RunningRecord periodic{jvm.pid(), at_rate(99) + Words{"--every", "10"}};
    fmt::print("perf-java's resident memory while it records Churn at 99 Hz\n");
    for (int minute = 1; minute <= 10; ++minute) {
        jvm.child().wait_for(1min);
        fmt::print("  minute {:>2}: {:.1f} MiB, and {:.1f} MiB with --every 10\n", minute,
                   resident_mib(record.pid()), resident_mib(periodic.pid()));
    }
    fmt::print("  {}\n", record.end());
}

const Benchmark slowdown_benchmark{"record-slowdown", measure_slowdown};
const Benchmark own_cost_benchmark{"record-cost", measure_own_cost};
const Benchmark long_recording_benchmark{"record-memory", measure_long_recording};

}  // namespace
}  // namespace perf_java::bench

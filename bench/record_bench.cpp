#include <fmt/core.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <optional>

#include "bench/running_record.h"
#include "os/clock.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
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

void measure_slowdown() {
    const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR");
    for (const int hz : {99, 999}) {
        measure_overhead(fmt::format("javac under perf-java record -F {}", hz),
                         [&](pid_t jvm) { return std::make_unique<RunningRecord>(jvm, at_rate(hz)); });
        if (tree) {
            const Words flags{"-e", "cpu", "-i", std::to_string(1'000'000'000 / hz)};
            measure_overhead(fmt::format("javac under async-profiler at {} Hz", hz), [&](pid_t jvm) {
                return std::make_unique<RunningAsyncProfiler>(*tree, jvm, flags);
            });
        }
    }
}

/// The processor time of a command, with that of its children.
double cpu_seconds_to_run(const Words& command) {
    const auto of_children = [] {
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    };
    const double before = of_children();
    run_or_throw(command);
    return of_children() - before;
}

void measure_own_cost() {
    std::vector<std::pair<std::string, Words>> recorders;
    if (const std::optional<std::string> earlier = peer("EARLIER_BUILD")) {
        recorders.push_back({"the earlier build", {*earlier + "/perf-java", "record"}});
    }
    for (const char* sampler : {"bpf", "perf", "timer"}) {
        recorders.push_back({sampler, {built("perf-java"), "record", "--sampler", sampler}});
    }
    const Workload javac{default_jdk(),
                         {"JavacLoop", "30", "900", in_checkout("tests/workloads/Split.java"),
                          in_checkout("tests/workloads/Churn.java")}};
    for (const int hz : {99, 999}) {
        std::vector<std::vector<double>> seconds(recorders.size());
        for (int round = 0; round < 3; ++round) {
            for (size_t index = 0; index < recorders.size(); ++index) {
                seconds[index].push_back(cpu_seconds_to_run(
                    recorders[index].second + at_rate(hz) +
                    Words{javac.pid_text(), "-d", "10", "--format=folded", "-o", "/dev/null"}));
            }
        }
        fmt::print("Processor time to record javac for 10 s at {} Hz\n", hz);
        for (size_t index = 0; index < recorders.size(); ++index) {
            fmt::print("  {:<18}{:.3f} s  {:>4.0f}%  of {:.3f}\n", recorders[index].first,
                       median(seconds[index]), 100 * median(seconds[index]) / median(seconds[0]),
                       fmt::join(seconds[index], ", "));
        }
        const RunningRecord record{javac.pid(), at_rate(hz)};
        std::this_thread::sleep_for(20s);
        const double own_before = cpu_seconds_of(record.pid());
        const double jvm_before = cpu_seconds_of(javac.pid());
        std::this_thread::sleep_for(20s);
        const double own = cpu_seconds_of(record.pid()) - own_before;
        fmt::print("  after its first 20 s: {:.1f}% of a core, {:.0f} us a sample, {:.0f} MiB\n",
                   100 * own / 20, 1e6 * own / (cpu_seconds_of(javac.pid()) - jvm_before) / hz,
                   resident_mib(record.pid()));
    }
}

void measure_many_threads() {
    {
        Workload few{default_jdk(), {"Crowd", "20"}};
        Workload many{default_jdk(), {"Crowd", "10000"}};
        std::map<pid_t, std::vector<double>> seconds;
        std::map<pid_t, size_t> descriptors;
        for (int round = 0; round < 15; ++round) {
            for (auto [jvm, other] : {std::pair{&few, &many}, std::pair{&many, &few}}) {
                other->child().signal(SIGSTOP);
                jvm->child().signal(SIGCONT);
                std::this_thread::sleep_for(500ms);
                const auto start = monotonic_now();
                const RunningRecord record{jvm->pid(), {}};
                seconds[jvm->pid()].push_back(in_seconds(monotonic_now() - start));
                descriptors[jvm->pid()] = folder_entries(proc_path(record.pid(), "fd")).size();
            }
        }
        for (const auto& [name, pid] : {std::pair{"20", few.pid()}, std::pair{"10,000", many.pid()}}) {
            fmt::print(
                "With {} threads, sampling begins after {:.0f} ms ({:.2f} times), with {} descriptors\n",
                name, 1000 * median(seconds[pid]), median(seconds[pid]) / median(seconds[few.pid()]),
                descriptors[pid]);
        }
    }
    const Workload waking{default_jdk(), {"Crowd", "2000", "100"}};
    RunningRecord record{waking.pid(), {"-e", "wall"}};
    fmt::print("-e wall on 2,000 threads that wake every 100 ms\n");
    for (int seconds = 10; seconds <= 60; seconds += 10) {
        std::this_thread::sleep_for(10s);
        fmt::print("  after {} s: {:.1f} MiB, {:.2f} s of processor time\n", seconds,
                   resident_mib(record.pid()), cpu_seconds_of(record.pid()));
    }
    fmt::print("  {}\n", record.end());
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
const Benchmark many_threads_benchmark{"record-threads", measure_many_threads};
const Benchmark long_recording_benchmark{"record-memory", measure_long_recording};

}  // namespace
}  // namespace perf_java::bench

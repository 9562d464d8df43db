#include <fmt/core.h>

#include <optional>

#include "bench/javac_windows.h"
#include "bench/running_record.h"

namespace perf_java::bench {
namespace {

void measure_following() {
    JavacWindows javac;
    measure_overhead("javac while the agent follows", window_pairs(100), [&](bool on) {
        run_or_throw({built("perf-java-map"), javac.pid_text(), on ? "--follow" : "--unfollow"});
        return javac.settled_throughput();
    });
}

void time_refresh() {
    const Workload jvm{default_jdk(), many_methods_flags + Words{"ManyMethods", "50000"}};
    run_or_throw({built("perf-java-map"), jvm.pid_text(), "--follow"});
    compare("The map of a followed JVM with 50,000 methods",
            {whole_process("perf-java-map", {built("perf-java-map"), jvm.pid_text()}),
             whole_process("jattach PID jcmd Compiler.perfmap",
                           {"jattach", jvm.pid_text(), "jcmd", "Compiler.perfmap"})});
}

void measure_allocation_sampling() {
    JavacWindows javac;
    measure_overhead("javac under perf-java record -e alloc", window_pairs(60), [&](bool on) {
        std::optional<RunningRecord> record;
        if (on) {
            record.emplace(javac.pid(), Words{"-e", "alloc"});
        }
        return javac.settled_throughput();
    });
    if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
        // A JVM of its own, since only one agent can sample the heap.
        JavacWindows other;
        measure_overhead("javac under async-profiler -e alloc", window_pairs(60), [&](bool on) {
            std::optional<RunningAsyncProfiler> profiler;
            if (on) {
                profiler.emplace(*tree, other.pid(), Words{"-e", "alloc", "--alloc", "512k"});
            }
            return other.settled_throughput();
        });
    }
}

const Benchmark following_benchmark{"follow", measure_following};
const Benchmark refresh_benchmark{"follow-refresh", time_refresh};
const Benchmark allocation_benchmark{"alloc", measure_allocation_sampling};

}  // namespace
}  // namespace perf_java::bench

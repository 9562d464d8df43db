#include "bench/running_record.h"

namespace perf_java::bench {
namespace {

class RunningFollower : public RunningProfiler {
public:
    explicit RunningFollower(pid_t jvm) : command_{built("perf-java-map"), std::to_string(jvm)} {
        run_or_throw(command_ + Words{"--follow"});
    }
    ~RunningFollower() override { run_program(command_ + Words{"--unfollow"}); }

private:
    Words command_;
};

void measure_following() {
    measure_overhead("javac while the agent follows",
                     [](pid_t jvm) { return std::make_unique<RunningFollower>(jvm); });
}

void time_refresh() {
    const Workload jvm{default_jdk(), many_methods_flags + Words{"ManyMethods", "50000"}};
    run_or_throw({built("perf-java-map"), jvm.pid_text(), "--follow"});
    compare("The map of a followed JVM with 50,000 methods",
            {whole_process("perf-java-map --follow", {built("perf-java-map"), jvm.pid_text(), "--follow"}),
             whole_process("perf-java-map", {built("perf-java-map"), jvm.pid_text()}),
             whole_process("jattach PID jcmd Compiler.perfmap",
                           {"jattach", jvm.pid_text(), "jcmd", "Compiler.perfmap"})});
}

void measure_allocation_sampling() {
    measure_overhead("javac under perf-java record -e alloc",
                     [](pid_t jvm) { return std::make_unique<RunningRecord>(jvm, Words{"-e", "alloc"}); });
    // It comes last, since it keeps the JVM's one right to sample the heap.
    if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
        measure_overhead("javac under async-profiler -e alloc", [&](pid_t jvm) {
            return std::make_unique<RunningAsyncProfiler>(*tree, jvm,
                                                          Words{"-e", "alloc", "--alloc", "512k"});
        });
    }
}

const Benchmark following_benchmark{"follow", measure_following};
const Benchmark refresh_benchmark{"follow-refresh", time_refresh};
const Benchmark allocation_benchmark{"alloc", measure_allocation_sampling};

}  // namespace
}  // namespace perf_java::bench

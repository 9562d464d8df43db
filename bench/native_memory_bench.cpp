#include <fmt/core.h>

#include "bench/running_record.h"

namespace perf_java::bench {
namespace {

struct NativeProfiler {
    std::string name;
    std::function<std::unique_ptr<RunningProfiler>(pid_t jvm)> start;
};

/// async-profiler finds leaks afterwards, from a record of every free, and --nofree leaves those out. It
/// comes last, since its hooks stay in a JVM.
std::vector<NativeProfiler> native_profilers() {
    const auto ours = [](const Words& flags) {
        return NativeProfiler{"perf-java record " + join(flags, " "),
                              [=](pid_t jvm) { return std::make_unique<RunningRecord>(jvm, flags); }};
    };
    std::vector<NativeProfiler> profilers{ours({"-e", "nativemem"}), ours({"-e", "nativemem", "--live"})};
    if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
        for (const Words& flags : {Words{"--nativemem", "512k", "--nofree"}, Words{"--nativemem", "512k"}}) {
            profilers.push_back({"async-profiler " + join(flags, " "), [=](pid_t jvm) {
                                     return std::make_unique<RunningAsyncProfiler>(
                                         *tree, jvm, flags + Words{"-o", "jfr", "-f", "/dev/null"});
                                 }});
        }
    }
    return profilers;
}

void measure_javac_with_hooks() {
    for (const NativeProfiler& profiler : native_profilers()) {
        measure_overhead("javac under " + profiler.name, profiler.start);
    }
}

/// The worst case: a thread that does nothing but allocate. Each profiler has a JVM of its own.
void time_malloc_and_free() {
    struct Subject {
        std::unique_ptr<Workload> jvm;
        std::unique_ptr<RunningProfiler> profiler;
    };
    std::vector<NativeProfiler> profilers = native_profilers();
    profilers.insert(profilers.begin(), {"no profiler", [](pid_t) { return nullptr; }});
    for (const char* size : {"64", "4096"}) {
        std::vector<Subject> subjects;
        std::vector<Contender> contenders;
        for (const NativeProfiler& profiler : profilers) {
            auto jvm = std::make_unique<Workload>(default_jdk(), Words{"MallocLoop", size, "5000000"});
            contenders.push_back({profiler.name, [jvm = jvm.get()] {
                                      const size_t before = jvm->output().size();
                                      jvm->type("\n");
                                      eventually([&] { return jvm->output().size() > before; });
                                  }});
            std::unique_ptr<RunningProfiler> running = profiler.start(jvm->pid());
            subjects.push_back({std::move(jvm), std::move(running)});
        }
        compare(fmt::format("5,000,000 times Unsafe.allocateMemory({}) and freeMemory", size), contenders);
    }
}

const Benchmark native_javac_benchmark{"nativemem", measure_javac_with_hooks};
const Benchmark native_calls_benchmark{"nativemem-calls", time_malloc_and_free};

}  // namespace
}  // namespace perf_java::bench

#include <fmt/core.h>

#include "attach/find/jvm.h"
#include "bench/running_record.h"
#include "record/recorder.h"

namespace perf_java::bench {
namespace {

constexpr double calls_in_loop = 10'000'000;
constexpr const char* looped_method = "Counted$InWork.leaf";
constexpr const char* looped_pattern = R"(^Counted\$InWork\.leaf$)";

Contender loop_in(const std::string& name, Workload& jvm, size_t loops = 1) {
    return {name, [&jvm, loops] {
                const size_t end = jvm.output().size() + loops * std::string_view{"loop done\n"}.size();
                for (size_t loop = 0; loop < loops; ++loop) {
                    jvm.type("loop\n");
                }
                eventually([&] { return jvm.output().size() >= end; }, std::chrono::minutes{10});
            }};
}

/// Each profiler has a JVM of its own. With a threshold that no call reaches, async-profiler counts nothing.
void time_instrumented_calls() {
    for (const Jdk& jdk : {default_jdk(), find_jdk(25).value()}) {
        std::vector<std::unique_ptr<Workload>> jvms;
        std::vector<std::unique_ptr<RunningProfiler>> profilers;
        std::vector<Contender> contenders;
        const auto add = [&](const std::string& name) {
            jvms.push_back(std::make_unique<Workload>(jdk, Words{"Counted"}));
            contenders.push_back(loop_in(name, *jvms.back()));
            return jvms.back()->pid();
        };
        add("no profiler");
        profilers.push_back(std::make_unique<RunningRecord>(
            add("perf-java record -e calls"), Words{"-e", "calls", "--instrument", looped_pattern}));
        if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
            for (const std::string threshold : {"", ":50ms"}) {
                profilers.push_back(std::make_unique<RunningAsyncProfiler>(
                    *tree, add("async-profiler --trace METHOD" + threshold),
                    Words{"--trace", looped_method + threshold}));
            }
        }
        const std::vector<double> seconds =
            compare(fmt::format("10,000,000 calls of a tiny method on JDK {}", jdk.version), contenders, 5);
        for (size_t index = 1; index < contenders.size(); ++index) {
            fmt::print("  {}: {:.0f} ns more a call\n", contenders[index].name,
                       (seconds[index] - seconds[0]) / calls_in_loop * 1e9);
        }
    }
}

void time_after_restoring() {
    Workload untouched{default_jdk(), {"Counted"}};
    Workload restored{default_jdk(), {"Counted"}};
    const std::vector contenders{loop_in("never instrumented", untouched, 100),
                                 loop_in("instrumented and restored 100 times", restored, 100)};
    const Jvm jvm = find_jvm(restored.pid_text());
    for (int round = 0; round < 100; ++round) {
        const size_t before = restored.output().size();
        restored.type("known\nknown\n");
        start_recording(jvm, {.event = "calls", .calls = {"^Counted"}})->finish();
        eventually(
            [&] { return restored.output().size() >= before + 2 * std::string_view{"known done\n"}.size(); });
    }
    for (int round = 0; round < 2; ++round) {
        std::ranges::for_each(contenders, [](const Contender& contender) { contender.run(); });
    }
    compare("1,000,000,000 calls, once warm", contenders);
}

const Benchmark calls_benchmark{"calls", time_instrumented_calls};
const Benchmark restored_benchmark{"calls-restored", time_after_restoring};

}  // namespace
}  // namespace perf_java::bench

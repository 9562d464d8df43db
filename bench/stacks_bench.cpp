#include <fmt/core.h>

#include "bench/running_record.h"
#include "formats/perf_data/record_decoder.h"
#include "formats/perf_data/records.h"
#include "hotspot/live_jvm.h"
#include "os/clock.h"
#include "stacks/unwind/jvm_unwinder.h"
#include "tests/support/real_programs.h"

namespace perf_java::bench {
namespace {

Folded recorded_stacks(pid_t jvm, const Words& flags) {
    const TempFolder folder;
    {
        const RunningRecord record{jvm, Words{"-F", "1999", "--threads"} + flags, folder / "x.folded"};
        let_run(jvm, 3);
    }
    return Folded{read_file(folder / "x.folded")};
}

void measure_whole_stacks() {
    fmt::print("Main-thread samples that reach main: without and with the agent\n");
    for (const int version : jdk_versions) {
        const std::optional<Jdk> jdk = find_jdk(version);
        if (!jdk) {
            fmt::print("(skipping JDK {}: it is not installed)\n", version);
            continue;
        }
        for (const RealProgram& program : real_programs(version)) {
            fmt::print("  JDK {:<3}{:<6}", version, program.name);
            for (const std::string collector : {"Serial", "Parallel", "G1", "Z"}) {
                const Words flags = collector_flags(version, collector);
                if (!flags.empty()) {
                    const Workload jvm{*jdk, flags + program.arguments};
                    const double without =
                        whole_share(recorded_stacks(jvm.pid(), {"--no-agent"}), program.main);
                    const double with = whole_share(recorded_stacks(jvm.pid(), {"--agent"}), program.main);
                    fmt::print("  {} {:.2f}% {:.2f}%", collector, 100 * without, 100 * with);
                }
            }
            fmt::print("\n");
        }
    }
}

void compare_whole_stacks() {
    const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR");
    for (const RealProgram& program : real_programs(default_jdk().version)) {
        const Workload jvm{default_jdk(), program.arguments};
        let_run(jvm.pid(), 10);
        fmt::print("{}: perf-java {:.2f}%", program.name,
                   100 * whole_share(recorded_stacks(jvm.pid(), {}), program.main));
        fmt::print(", frame pointers {:.2f}%",
                   100 * whole_share(recorded_stacks(jvm.pid(), {"--stacks", "fp"}), program.main));
        if (tree) {
            const TempFolder folder;
            {
                const RunningAsyncProfiler profiler{
                    *tree, jvm.pid(), {"-e", "cpu", "-i", "500us", "-t"}, folder / "x"};
                let_run(jvm.pid(), 3);
            }
            const Folded stacks{read_file(folder / "x")};
            const auto in_main_thread = [&](std::string_view part) {
                return stacks.count_if([&](const std::string& stack) {
                    return stack.starts_with("[main ") && contains(stack, part);
                });
            };
            fmt::print(", async-profiler {:.2f}%", 100 * in_main_thread(program.main) / in_main_thread(""));
        }
        fmt::print("\n");
    }
}

void time_unwinding() {
    struct Snapshot {
        std::chrono::nanoseconds time;
        Registers registers;
        std::string stack;
    };
    const Workload jvm{default_jdk(), javac_program().arguments};
    let_run(jvm.pid(), 20);
    hotspot::LiveJvm memory{jvm.pid()};
    JvmUnwinder unwinder{memory};

    std::vector<Snapshot> snapshots;
    SampledHost host;
    RecordingHeader header{host};
    const auto keep = [&](const PerfRecord& record) {
        const auto sample =
            record.type == PERF_RECORD_SAMPLE ? parse_sample(record, *header.event_of(record)) : std::nullopt;
        if (sample && !sample->registers.empty()) {
            snapshots.push_back(
                {std::chrono::nanoseconds{sample->time},
                 *native_arch()->registers_from_perf(sample->event->attr.sample_regs_user, sample->registers),
                 std::string{sample->stack}});
        }
    };
    const Finished perf = run_program({"perf", "record", "-e", "cpu-clock", "-F", "999", "-k",
                                       "CLOCK_MONOTONIC", "--call-graph", "dwarf,65000", "-m", "16M", "-o",
                                       "-", "-p", jvm.pid_text(), "--", "sleep", "3"});
    kill(jvm.pid(), SIGSTOP);
    RecordDecoder{header, keep}.feed(std::string_view{perf.out}.substr(pipe_header_size));

    size_t frames = 0;
    const auto unwind_all = [&] {
        frames = 0;
        for (const Snapshot& snapshot : snapshots) {
            frames +=
                unwinder.unwind(snapshot.time, snapshot.registers, {snapshot.registers.sp, snapshot.stack})
                    .frames.size();
        }
    };
    unwind_all();
    const double seconds = compare(
        fmt::format("{} snapshots of javac, {} frames each", snapshots.size(), frames / snapshots.size()),
        {{"unwinding them again", unwind_all}}, 21)[0];
    fmt::print("{} samples a second\n", with_commas(static_cast<uint64_t>(snapshots.size() / seconds)));
}

const Benchmark whole_stacks_benchmark{"stacks", measure_whole_stacks};
const Benchmark peers_benchmark{"stacks-peers", compare_whole_stacks};
const Benchmark unwinding_benchmark{"unwind", time_unwinding};

}  // namespace
}  // namespace perf_java::bench

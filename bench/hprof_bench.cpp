// What libhprof.so costs javac on JDK 11, beside what the original costs it on JDK 8. Each is held against
// its own JDK alone, and a run is a whole JVM, with its start and its dump.

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "bench/harness.h"
#include "os/clock.h"
#include "os/error.h"

namespace perf_java::bench {
namespace {

struct HprofCost {
    double wall = 0;
    double jvm_cpu = 0;
    /// With that of our server.
    double all_cpu = 0;
};

double cpu_of_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/// No `options` means no agent. JDK 8 takes its own library whatever the path says.
HprofCost cost_of_javac(const Jdk& jdk, const std::string& options, int compilations) {
    const TempFolder folder;
    const Words agent =
        options.empty() ? Words{} : Words{"-agentlib:hprof=" + options + ",file=" + folder / "out"};
    const double cpu_before = cpu_of_children();
    const auto start = monotonic_now();
    run_or_throw(Words{"env", "LD_LIBRARY_PATH=" + built("")} +
                 java_command(jdk, agent + Words{"-Djava.io.tmpdir=" + folder.path(), "JavacLoop", "0",
                                                 fmt::format("{}x", compilations),
                                                 in_checkout("tests/workloads/JavacLoop.java")}));
    HprofCost cost{in_seconds(monotonic_now() - start), cpu_of_children() - cpu_before};
    while (wait(nullptr) > 0) {
    }
    cost.all_cpu = cpu_of_children() - cpu_before;
    return cost;
}

/// The median of each ratio between runs that followed one another.
HprofCost median_slowdown(const std::vector<HprofCost>& with, const std::vector<HprofCost>& without) {
    const auto of = [&](double HprofCost::* figure) {
        std::vector<double> ratios(with.size());
        std::ranges::transform(with, without, ratios.begin(), std::divides{}, figure, figure);
        return median(ratios);
    };
    return {of(&HprofCost::wall), of(&HprofCost::jvm_cpu), of(&HprofCost::all_cpu)};
}

void compare_hprof(const std::string& options, int compilations, int rounds, std::string_view goal) {
    if (const char* fewer = std::getenv("BENCH_ROUNDS")) {
        rounds = std::max(std::atoi(fewer), 1);
    }
    struct Side {
        std::string name;
        int version = 0;
        std::vector<HprofCost> with;
        std::vector<HprofCost> without;
    } sides[] = {{"the original, on JDK 8", 8}, {"ours, on JDK 11", 11}};
    // The server is an orphan, and its CPU time goes to whoever waits for it.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int round = 0; round < rounds; ++round) {
        for (Side& side : sides) {
            const std::optional<Jdk> jdk = find_jdk(side.version);
            if (!jdk) {
                throw Error{fmt::format("There is no JDK {}", side.version), "./dev test fetches it."};
            }
            for (const bool has_agent : {round % 2 == 0, round % 2 != 0}) {
                (has_agent ? side.with : side.without)
                    .push_back(cost_of_javac(*jdk, has_agent ? options : "", compilations));
            }
        }
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    fmt::print("{}, {} compilations (median of {}; the goal is {})\n  {:<24}{:>9}{:>14}{:>18}\n", options,
               compilations, rounds, goal, "", "wall", "the JVM's CPU", "with the server's");
    for (const Side& side : sides) {
        const HprofCost slowdown = median_slowdown(side.with, side.without);
        fmt::print("  {:<24}{:>8.3f}x{:>13.3f}x{:>17.3f}x\n", side.name, slowdown.wall, slowdown.jvm_cpu,
                   slowdown.all_cpu);
    }
}

void compare_all_options() {
    compare_hprof("cpu=times", 15, 3, "half the original's slowdown");
    compare_hprof("heap=sites", 45, 3, "the original's slowdown");
    compare_hprof("cpu=samples", 150, 11, "1.03x of the JVM's CPU");
}

/// The JIT's work, and with it most of the server's, falls into the first seconds.
void compare_long_sampling() {
    compare_hprof("cpu=samples", 1500, 5, "1.03x of the JVM's CPU");
}

const Benchmark hprof_benchmark{"hprof", compare_all_options};
const Benchmark long_hprof_benchmark{"hprof-long", compare_long_sampling};

}  // namespace
}  // namespace perf_java::bench

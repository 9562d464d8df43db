// How often the gate of `diff` is wrong, on made-up runs.
#include "bench/harness.h"
#include "tests/text/simulated_program.h"

namespace perf_java::bench {
namespace {

void count_gate_failures() {
    constexpr int trials = 4000;
    constexpr RunCounts columns[] = {{1, 1}, {1, 3}, {2, 2}, {3, 3}, {5, 5}};
    SimulatedProgram program;
    const auto print_row = [&](const std::string& title, double spread, double later_share, double limit) {
        fmt::print("  {:<28}", title);
        for (const RunCounts runs : columns) {
            fmt::print("{:>8.1f}",
                       failures_at(
                           limit, [&] { return program.plain_run_at(0.1, spread); },
                           [&] { return program.plain_run_at(later_share, spread); }, runs, trials));
        }
        fmt::print("\n");
    };
    fmt::print("Failures in 100 comparisons, by the runs before and after\n  {:<28}",
               "deviation of the speed");
    for (const RunCounts runs : columns) {
        fmt::print("{:>8}", fmt::format("{}, {}", runs.before, runs.after));
    }
    fmt::print("\n");
    print_row("5%, and a method grows", 0.05, 0.15, 10);
    for (const int percent : {5, 10, 25}) {
        print_row(fmt::format("{}%", percent), percent / 100.0, 0.1, 0);
    }
}

const Benchmark gate_benchmark{"gate", count_gate_failures};

}  // namespace
}  // namespace perf_java::bench

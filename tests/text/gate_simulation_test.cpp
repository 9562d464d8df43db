// Seeded runs of a made-up program, to count how often the gate is wrong.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/text/simulated_program.h"

namespace perf_java::test {
namespace {

constexpr std::array typed_limits{0.0, 1.0, 2.0, 5.0, 10.0, 20.0};

class GateSimulation : public testing::Test {
protected:
    /// For each limit, in how many of 100 comparisons the gate fails.
    static std::vector<double> failures(const MakeRun& before, const MakeRun& after, int runs = 1,
                                        const ComparisonOptions& options = {}) {
        const int trials = runs == 1 ? 400 : 200;
        std::vector<double> rates(typed_limits.size());
        for (int trial = 0; trial < trials; ++trial) {
            std::vector<NamedProfile> earlier, later;
            for (int run = 0; run < runs; ++run) {
                earlier.push_back(before());
                later.push_back(after());
            }
            const Comparison comparison = compare_runs(earlier, later, options);
            for (size_t limit = 0; limit < rates.size(); ++limit) {
                const bool fails =
                    gate_verdict(comparison, typed_limits[limit]).outcome == GateOutcome::failed;
                rates[limit] += fails ? 100.0 / trials : 0;
            }
        }
        fmt::print("Failures in 100, by limit: {}\n", testing::PrintToString(rates));
        return rates;
    }

    /// Those of 1 to 5 runs before, each with 1 to 5 after.
    static std::vector<double> failures_by_run_counts(double limit, const MakeRun& before,
                                                      const MakeRun& after) {
        std::vector<double> rates;
        for (int earlier = 1; earlier <= 5; ++earlier) {
            for (int later = 1; later <= 5; ++later) {
                // The fewest runs come closest to the bounds.
                const int trials = earlier + later <= 3 ? 2000 : 400;
                rates.push_back(failures_at(limit, before, after, {earlier, later}, trials));
            }
        }
        fmt::print("Failures in 100, by run counts: {}\n", testing::PrintToString(rates));
        return rates;
    }

    static void expect_quiet(const MakeRun& run, int runs = 1, const ComparisonOptions& options = {}) {
        EXPECT_LE(std::ranges::max(failures(run, run, runs, options)), 1);
    }

    static void expect_found(const MakeRun& before, const MakeRun& after, int runs = 1) {
        EXPECT_GE(std::ranges::min(failures(before, after, runs)), 95);
    }

    SimulatedProgram program;
};

TEST_F(GateSimulation, EqualProgramsPass) {
    expect_quiet([&] { return program.run(5000); });
    expect_quiet([&] { return program.run(program.poisson(5000)); });
    expect_quiet([&] { return program.run(program.poisson(100)); });
}

TEST_F(GateSimulation, EqualProgramsPassByTheirCountsAlone) {
    expect_quiet([&] { return program.run(program.poisson(5000)); }, 1, {.drift = 0});
}

TEST_F(GateSimulation, EqualProgramsPassOnAHostThatDrifts) {
    expect_quiet([&] { return program.run(program.around(5000, 0.035)); });
    expect_quiet([&] { return program.run(program.around(500'000, 0.035)); });
}

TEST_F(GateSimulation, EqualProgramsPassWithAFewHugeWaits) {
    expect_quiet([&] { return program.waits(1000); });
}

TEST_F(GateSimulation, EqualProgramsPassAtDifferentRates) {
    const auto at = [&](double rate) {
        return [&, rate] {
            NamedProfile run = program.run(program.poisson(5 * rate));
            run.profile.info.frequency_hz = rate;
            return run;
        };
    };
    EXPECT_LE(std::ranges::max(failures(at(99), at(4999))), 1);
    EXPECT_LE(std::ranges::max(failures(at(4999), at(99))), 1);
}

TEST_F(GateSimulation, SeveralRunsLearnThatAMethodIsErratic) {
    const MakeRun erratic = [&] { return program.run(5000, program.around(0.1, 0.25)); };
    EXPECT_GE(failures(erratic, erratic).front(), 10);
    expect_quiet(erratic, 5);
}

TEST_F(GateSimulation, FindsAMethodThatGrowsWithinTheSameTotal) {
    expect_found([&] { return program.run(5000); }, [&] { return program.run(5000, 0.15); });
}

TEST_F(GateSimulation, FindsAMethodThatGrowsWhileTheOthersStay) {
    const MakeRun before = [&] { return program.run(program.poisson(5000)); };
    expect_found(before, [&] { return program.run(program.poisson(5250), 750.0 / 5250); });
    expect_found(before, [&] { return program.run(program.poisson(4500 / 0.85), 0.15); });
}

TEST_F(GateSimulation, EqualProgramsPassWithAnyNumberOfRuns) {
    for (const double speed_spread : {0.0, 0.05}) {
        const MakeRun run = [&] { return program.plain_run_at(0.1, speed_spread); };
        EXPECT_THAT(failures_by_run_counts(0, run, run), testing::Each(testing::Le(1))) << speed_spread;
    }
}

TEST_F(GateSimulation, FindsAMethodThatGrowsWithAnyNumberOfRuns) {
    for (const double speed_spread : {0.0, 0.05}) {
        const MakeRun before = [&] { return program.plain_run_at(0.1, speed_spread); };
        const MakeRun after = [&] { return program.plain_run_at(0.15, speed_spread); };
        EXPECT_THAT(failures_by_run_counts(10, before, after), testing::Each(testing::Ge(95)))
            << speed_spread;
    }
}

TEST_F(GateSimulation, SeveralRunsLearnThatAHostIsErratic) {
    const MakeRun erratic = [&] { return program.plain_run_at(0.1, 0.25); };
    EXPECT_GE(failures_at(0, erratic, erratic, {1, 1}, 400), 20);
    EXPECT_LE(failures_at(0, erratic, erratic, {3, 3}, 1000), 3);
    EXPECT_LE(failures_at(0, erratic, erratic, {5, 5}, 1000), 1);
}

TEST_F(GateSimulation, SeveralRunsFindASmallerGrowth) {
    const MakeRun before = [&] { return program.run(5000); };
    const MakeRun after = [&] { return program.run(5000, 0.13); };
    EXPECT_LE(failures(before, after).front(), 75);
    expect_found(before, after, 5);
}

}  // namespace
}  // namespace perf_java::test

// Seeded runs of a made-up program, to count how often the gate is wrong.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "profile/gate.h"

namespace perf_java::test {
namespace {

constexpr std::array typed_limits{0.0, 1.0, 2.0, 5.0, 10.0, 20.0};

/// Under 20 frames of a framework, `hot` has a tenth of the time, and 200 other leaves share the rest by
/// Zipf's law.
class SimulatedProgram {
public:
    SimulatedProgram() {
        const auto call = [&](StackId caller, const std::string& name) {
            return tables_.push(caller, tables_.intern_frame(name, FrameKind::compiled));
        };
        StackId base = empty_stack;
        for (int depth = 0; depth < 20; ++depth) {
            base = call(base, fmt::format("frame{}", depth));
        }
        leaves_.push_back(call(base, "hot"));
        for (int rank = 1; rank <= 200; ++rank) {
            leaves_.push_back(
                call(call(base, fmt::format("part{}", rank % 10)), fmt::format("leaf{}", rank)));
            others_.push_back(1.0 / rank);
        }
    }

    /// Exactly `samples`, of which `hot` is expected to have `share`.
    NamedProfile run(double samples, double share = 0.1) {
        Profile profile{{{"samples", "samples"}}, Detail::totals, tables_};
        const std::vector<int> counts = draw(samples, share);
        for (size_t leaf = 0; leaf < counts.size(); ++leaf) {
            profile.add({leaves_[leaf]}, counts[leaf]);
        }
        return {"run", std::move(profile)};
    }

    /// Waits with a heavy tail: one in twenty is 25 times the median.
    NamedProfile waits(double samples) {
        Profile profile{{{"delay", "nanoseconds"}}, Detail::order, tables_};
        const std::vector<int> counts = draw(samples, 0.1);
        std::lognormal_distribution<double> length{12, 2};
        for (size_t leaf = 0; leaf < counts.size(); ++leaf) {
            for (int wait = 0; wait < counts[leaf]; ++wait) {
                profile.add({leaves_[leaf]}, static_cast<uint64_t>(length(random_)));
            }
        }
        return {"run", std::move(profile)};
    }

    /// With only `hot` and one other leaf, which makes many trials cheap.
    static NamedProfile plain_run(double hot, double rest) {
        Profile profile{{{"samples", "samples"}}, Detail::totals};
        const StackId main = profile.push(empty_stack, profile.intern_frame("main", FrameKind::compiled));
        for (const auto& [name, samples] : {std::pair{"hot", hot}, std::pair{"rest", rest}}) {
            profile.add({profile.push(main, profile.intern_frame(name, FrameKind::compiled))},
                        static_cast<uint64_t>(samples));
        }
        return {"run", std::move(profile)};
    }

    /// About 5,000 samples, on a host whose speed has this relative deviation.
    NamedProfile plain_run_at(double share, double speed_spread) {
        const double samples = speed_spread > 0 ? around(5000, speed_spread) : 5000;
        const double hot = poisson(samples * share);
        return plain_run(hot, poisson(samples * (1 - share)));
    }

    double poisson(double mean) { return std::poisson_distribution<int>{mean}(random_); }
    double around(double mean, double spread) {
        return mean * std::lognormal_distribution<double>{0, spread}(random_);
    }

private:
    std::vector<int> draw(double samples, double share) {
        auto left = static_cast<int>(samples);
        std::vector<int> counts;
        const auto take = [&](double chance) {
            left -=
                counts.emplace_back(std::binomial_distribution<int>{left, std::min(chance, 1.0)}(random_));
        };
        take(share);
        double rest = std::reduce(others_.begin(), others_.end());
        for (const double weight : others_) {
            take(weight / std::exchange(rest, rest - weight));
        }
        return counts;
    }

    StackTables tables_;
    std::vector<StackId> leaves_;
    std::vector<double> others_;
    std::mt19937_64 random_{19};
};

struct RunCounts {
    int before = 1;
    int after = 1;
};

class GateSimulation : public testing::Test {
protected:
    using MakeRun = std::function<NamedProfile()>;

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

    /// In how many of 100 comparisons the gate fails.
    static double failures_at(double limit, const MakeRun& before, const MakeRun& after, RunCounts runs,
                              int trials) {
        int failed = 0;
        for (int trial = 0; trial < trials; ++trial) {
            std::vector<NamedProfile> earlier, later;
            std::generate_n(std::back_inserter(earlier), runs.before, before);
            std::generate_n(std::back_inserter(later), runs.after, after);
            failed +=
                gate_verdict(compare_runs(earlier, later), limit).outcome == GateOutcome::failed ? 1 : 0;
        }
        return 100.0 * failed / trials;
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

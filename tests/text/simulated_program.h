#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include "profile/gate.h"

namespace perf_java::test {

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

using MakeRun = std::function<NamedProfile()>;

/// In how many of 100 comparisons the gate fails.
inline double failures_at(double limit, const MakeRun& before, const MakeRun& after, RunCounts runs,
                          int trials) {
    int failed = 0;
    for (int trial = 0; trial < trials; ++trial) {
        std::vector<NamedProfile> earlier, later;
        std::generate_n(std::back_inserter(earlier), runs.before, before);
        std::generate_n(std::back_inserter(later), runs.after, after);
        failed += gate_verdict(compare_runs(earlier, later), limit).outcome == GateOutcome::failed ? 1 : 0;
    }
    return 100.0 * failed / trials;
}

}  // namespace perf_java::test

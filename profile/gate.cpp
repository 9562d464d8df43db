#include "profile/gate.h"

#include <algorithm>
#include <tuple>

namespace perf_java {
namespace {

GateOutcome outcome_without_regressions(const Comparison& comparison, double percent) {
    const Difference& total = comparison.total;
    if (total.after == 0) {
        return GateOutcome::passed;
    }
    if (total.before == 0) {
        return GateOutcome::passed_roughly;
    }
    const double visible = 100 * comparison.visible_growth;
    return visible <= percent ? GateOutcome::passed
           : visible < 100    ? GateOutcome::passed_roughly
                              : GateOutcome::too_noisy;
}

}  // namespace

GateVerdict gate_verdict(const Comparison& comparison, double percent) {
    if (comparison.lacks_counts || comparison.basis == Basis::mixed) {
        return {percent, comparison.lacks_counts ? GateOutcome::lacks_counts : GateOutcome::mixed_basis};
    }
    if (comparison.basis == Basis::cut) {
        return {percent, GateOutcome::cut_runs};
    }
    const auto fails = [&](const Difference& amount) {
        return amount.is_beyond_noise() && 100 * amount.change() > percent * amount.before;
    };
    GateVerdict verdict{percent};
    for (const auto& [name, self, total] : comparison.methods) {
        // What the sampler missed is no method, and counts in the total.
        if (name == unsampled_frame_name) {
            continue;
        }
        if (fails(self.amount)) {
            verdict.regressions.push_back({name, "self", self.amount});
        } else if (!comparison.is_of_leaves && fails(total.amount)) {
            verdict.regressions.push_back({name, "total", total.amount});
        }
    }
    for (const LatencyChange& latency : comparison.latencies) {
        if (fails(latency.mean)) {
            verdict.regressions.push_back({latency.label, "latency", latency.mean});
        }
    }
    // A method's own growth is the cause, and that of its callers only follows.
    std::ranges::stable_sort(verdict.regressions, std::greater{}, [](const Regression& regression) {
        return std::tuple{regression.part == "self", !regression.is_of_latency(), regression.amount.change()};
    });
    if (fails(comparison.total)) {
        verdict.regressions.insert(verdict.regressions.begin(), {"", "total", comparison.total});
    }
    if (comparison.per_second) {
        const std::vector<Regression> others = gate_verdict(*comparison.per_second, percent).regressions;
        const bool fails_one_way = !verdict.regressions.empty() || !others.empty();
        std::erase_if(verdict.regressions, [&](const Regression& regression) {
            return std::ranges::none_of(others, [&](const Regression& other) {
                return other.method == regression.method &&
                       other.is_of_latency() == regression.is_of_latency();
            });
        });
        if (fails_one_way && verdict.regressions.empty()) {
            return {percent, GateOutcome::unknown_basis};
        }
    }
    verdict.outcome =
        verdict.regressions.empty() ? outcome_without_regressions(comparison, percent) : GateOutcome::failed;
    verdict.is_blind_to_throughput =
        verdict.outcome < GateOutcome::failed && comparison.basis == Basis::second;
    return verdict;
}

}  // namespace perf_java

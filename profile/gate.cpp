#include "profile/gate.h"

#include <algorithm>

namespace perf_java {

GateVerdict gate_verdict(const Comparison& comparison, double percent) {
    if (comparison.lacks_counts || comparison.basis == Basis::mixed) {
        return {percent, comparison.lacks_counts ? GateOutcome::lacks_counts : GateOutcome::mixed_basis};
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
    // A method's own growth is the cause, and that of its callers only follows.
    std::ranges::stable_sort(verdict.regressions, std::greater{}, [](const Regression& regression) {
        return std::pair{regression.part == "self", regression.amount.change()};
    });
    if (fails(comparison.total)) {
        verdict.regressions.insert(verdict.regressions.begin(), {"", "total", comparison.total});
    }
    const double visible = 100 * comparison.visible_growth;
    verdict.outcome = !verdict.regressions.empty() ? GateOutcome::failed
                      : visible <= percent         ? GateOutcome::passed
                      : visible < 100              ? GateOutcome::passed_roughly
                                                   : GateOutcome::too_noisy;
    return verdict;
}

}  // namespace perf_java

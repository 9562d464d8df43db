#pragma once

#include "profile/comparison.h"

/// The rule of `diff --fail-above`. It goes by amounts, since a share also rises when other code gets faster.
namespace perf_java {

/// Something that grew by more than the limit and than its noise.
struct Regression {
    /// Empty for the whole profile. A view into the comparison.
    std::string_view method;
    /// "self", "total" or "latency".
    std::string_view part;
    /// In the comparison's metric, or for a latency in nanoseconds.
    Difference amount;

    bool is_of_latency() const { return part == "latency"; }
};

enum class GateOutcome : uint8_t {
    passed,
    /// Nothing was found, but a growth just over the limit would not have been either.
    passed_roughly,
    failed,
    /// These cannot judge. With the first, not even a doubling would have been found.
    too_noisy,
    lacks_counts,
    mixed_basis,
    cut_runs,
    /// The inputs do not say whether to compare them per run or per second, and the verdict depends on it.
    unknown_basis,
};

struct GateVerdict {
    double percent = 0;
    GateOutcome outcome = GateOutcome::passed;
    /// The whole profile, then selves, then totals, then mean latencies, each by the size of the change. A
    /// method's amount is here once, by its self if that will do.
    std::vector<Regression> regressions;
    /// It passed on amounts per second, which do not grow when a program that is always busy gets slower.
    bool is_blind_to_throughput = false;

    bool is_undecided() const { return outcome > GateOutcome::failed; }
};

/// `percent` is of each amount's own size before.
GateVerdict gate_verdict(const Comparison& comparison, double percent);

}  // namespace perf_java

#pragma once

#include "profile/comparison.h"

/// The rule of `diff --fail-above`. It goes by amounts, since a share also rises when other code gets faster.
namespace perf_java {

/// Something that grew by more than the limit and than its noise.
struct Regression {
    /// Empty for the whole profile. A view into the comparison.
    std::string_view method;
    /// "self" or "total".
    std::string_view part;
    Difference amount;
};

enum class GateOutcome : uint8_t {
    passed,
    /// Nothing was found, but a growth just over the limit would not have been either.
    passed_roughly,
    failed,
    /// These three cannot judge. With the first, not even a doubling would have been found.
    too_noisy,
    lacks_counts,
    mixed_basis,
};

struct GateVerdict {
    double percent = 0;
    GateOutcome outcome = GateOutcome::passed;
    /// The whole profile, then selves, then totals, each by the size of the change. A method is here once, by
    /// its self if that will do.
    std::vector<Regression> regressions;

    bool is_undecided() const { return outcome > GateOutcome::failed; }
};

/// `percent` is of each amount's own size before.
GateVerdict gate_verdict(const Comparison& comparison, double percent);

}  // namespace perf_java

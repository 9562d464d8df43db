#pragma once

#include <string>
#include <vector>

#include "formats/options.h"
#include "profile/comparison.h"
#include "profile/gate.h"

/// What every format says about a comparison, in the same words.
namespace perf_java {

/// An amount that has its decimals applied, for a column: "1.50 s", "61.3".
std::string amount_text(double amount, const Metric& metric);
/// "+12%", or "new".
std::string growth_text(const Difference& difference);

/// "a.pb.gz", or "a.pb.gz and 2 more runs".
std::string side_name(const Side& side);
/// "a.pb.gz (1,485 samples in 15.0 s)"
std::string side_text(const Side& side);

/// "twice the time, from 600 to 1,200 samples (+100%, noise 25%)"
std::string total_text(const Comparison& comparison);
/// Sentences on what is compared, and on what is doubtful about that.
std::vector<std::string> basis_notes(const Comparison& comparison);
/// A sentence on how large a change would have been seen. Empty for exact counts.
std::string visibility_note(const Comparison& comparison);

/// The share or the amount, as the options ask.
inline const Difference& shown_difference(const Change& change, const DiffOptions& options) {
    return options.normalize ? change.share : change.amount;
}
/// Whether the amount, which the gate goes by, or the shown difference is beyond the noise.
bool stands_out(const Change& change, const DiffOptions& options);
bool stands_out(const MethodChange& method, const Comparison& comparison, const DiffOptions& options);
/// Whether the total or a latency is beyond the noise, or a method stands out.
bool has_findings(const Comparison& comparison, const DiffOptions& options);
/// Sentences for the head of a picture. The first has the total. None for an `exact_comparison`.
std::vector<std::string> picture_findings(const Comparison& comparison, const DiffOptions& options);

/// "The gate failed: ..."
std::string verdict_text(const Comparison& comparison, const GateVerdict& verdict);
/// What would let the gate see more. Empty if it passed or failed outright.
std::string verdict_fix(const GateVerdict& verdict);

}  // namespace perf_java

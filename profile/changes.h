#pragma once

#include "profile/comparison.h"
#include "profile/run_sums.h"

/// The statistics of a comparison, on runs that are on one scale.
namespace perf_java {

enum class Counting : uint8_t { sampled, exact };

/// Sets the total, the methods and the visible growths, by the comparison's drift.
void find_changes(Comparison& comparison, std::span<const RunSums> before, std::span<const RunSums> after,
                  Counting counts);

/// Empty unless the runs count calls.
std::vector<LatencyChange> latency_changes(std::span<const NamedProfile> before,
                                           std::span<const NamedProfile> after, double drift);

}  // namespace perf_java

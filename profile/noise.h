#pragma once

#include <cmath>
#include <cstddef>
#include <span>

/// How far two measurements of one thing can lie apart by chance.
namespace perf_java {

/// A sum of samples. Samples come at random, so the sum of their squares is its variance.
struct Weighed {
    double amount = 0;
    double squares = 0;
    /// The part of the amount that is the work of the JIT or the collector.
    double housekeeping = 0;
};

/// The run of a side that has the least or the most.
struct Extreme {
    /// From the side's mean.
    double offset = 0;
    double squares = 0;
};

/// What the runs of one side say about a number.
struct Estimate {
    double mean = 0;
    /// Two variances of that mean: what the samples predict, and what the runs show if there are several.
    double counting = 0;
    double scatter = 0;
    size_t runs = 1;
    /// What the side's average sample adds to the mean.
    double grain = 1;
    /// The part of the mean that is housekeeping.
    double housekeeping = 0;
    Extreme lowest;
    Extreme highest;
};

Estimate estimate_of(std::span<const Weighed> runs, double grain);

struct Difference {
    double before = 0;
    double after = 0;
    /// A change of up to this size, either way, may be chance.
    double noise = 0;

    double change() const { return after - before; }
    /// 1 for a doubling, and infinite for what is new.
    double growth() const { return after == before ? 0 : change() / before; }
    /// Equal shares can differ in their last bits.
    bool is_any() const { return std::abs(change()) > 1e-14 * before; }
    bool is_beyond_noise() const { return is_any() && std::abs(change()) > noise; }
};

/// `risk` is how often chance alone may pass the noise upwards. `slack` is how far one run can be from
/// another for causes that no count of samples shows.
///
/// If the closest two runs of the sides are apart by more than their own noise, the change is beyond the
/// noise.
Difference difference_of(const Estimate& before, const Estimate& after, double risk, double slack);

}  // namespace perf_java

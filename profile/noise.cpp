// The noise of a difference has three independent parts, which add up as squares: the chance of sampling, the
// spread that several runs show beyond it, and the caller's slack. Each shrinks with the root of the number
// of runs.
#include "profile/noise.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace perf_java {
namespace {

using FastMath = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

double counting_variance(const Estimate& before, const Estimate& after) {
    // A side with few samples may have none of a method by chance, and then claims no variance. The other
    // side's samples tell what it would have if nothing had changed.
    const double ratio = before.grain > 0 && after.grain > 0 ? after.grain / before.grain : 1;
    return std::max(before.counting + after.counting, before.counting * ratio + after.counting / ratio);
}

struct Spread {
    double variance = 0;
    double degrees_of_freedom = 0;
};

Spread spread_of(const Estimate& before, const Estimate& after) {
    const auto freedom = [](const Estimate& side) { return static_cast<double>(side.runs - 1); };
    if (before.runs == 1 || after.runs == 1) {
        // A single run is taken to scatter as the other side's runs do.
        const Estimate& several = before.runs == 1 ? after : before;
        return {several.scatter * static_cast<double>(several.runs + 1), freedom(several)};
    }
    // Welch and Satterthwaite.
    const double variance = before.scatter + after.scatter;
    const double part = variance > 0 ? before.scatter / variance : 0;
    return {variance, 1 / (part * part / freedom(before) + (1 - part) * (1 - part) / freedom(after))};
}

}  // namespace

Estimate estimate_of(std::span<const Weighed> runs, double grain) {
    const auto count = static_cast<double>(runs.size());
    Estimate estimate{.runs = runs.size(), .grain = grain};
    for (const Weighed& run : runs) {
        estimate.mean += run.amount;
        estimate.counting += run.squares / (count * count);
        estimate.housekeeping += run.housekeeping / count;
    }
    estimate.mean /= count;
    for (const Weighed& run : runs.first(runs.size() > 1 ? runs.size() : 0)) {
        estimate.scatter += std::pow(run.amount - estimate.mean, 2) / (count * (count - 1));
    }
    return estimate;
}

Difference difference_of(const Estimate& before, const Estimate& after, double risk, double slack) {
    risk = std::max(risk, 1e-12);
    const double counting = counting_variance(before, after);
    const double z = quantile(complement(boost::math::normal_distribution<double, FastMath>{}, risk));
    const double inverse_runs = 1 / static_cast<double>(before.runs) + 1 / static_cast<double>(after.runs);
    double square = z * z * counting + slack * slack * inverse_runs / 2;
    if (const Spread spread = spread_of(before, after); spread.variance > counting) {
        // The other two parts already guard against a spread that is small by luck. Without these degrees,
        // two runs a side would see far less than one.
        constexpr double prior_degrees = 2;
        const boost::math::students_t_distribution<double, FastMath> student{spread.degrees_of_freedom +
                                                                             prior_degrees};
        square += std::pow(quantile(complement(student, risk)), 2) * (spread.variance - counting);
    }
    return {before.mean, after.mean, std::sqrt(square)};
}

}  // namespace perf_java

// A difference is expected to have two independent kinds of noise, which add up as squares: the chance of
// sampling, and the caller's slack. Both shrink with the root of the number of runs.
//
// Several runs also show their spread, but a few tell it badly: two that are 10% apart may be of a steady
// program or of a wild one. Student's t allows for the wild one, and would then see less in two runs than in
// one. So the spread is averaged with what was expected, as in a moderated t-test, and only the part of it
// that the expectation cannot explain has the full price of t.
//
// A regression often has a spread of its own, as in 500, 490, 510 against 1500, 2000, 2500. However wide, it
// cannot hide a gap that every pair of runs shows. So the noise is at most that of the closest pair, plus the
// way from there to the means.
#include "profile/noise.h"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <tuple>

namespace perf_java {
namespace {

using FastMath = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// The expected noise counts as much as the spread of this many more runs.
constexpr double prior_degrees = 3;
/// How often steady runs may be taken for wild ones.
constexpr double risk_of_wild = 0.01;
/// The slack, in standard deviations.
constexpr double deviations_of_slack = 2;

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

/// `z` is the normal quantile of `risk`.
double noise_of_means(const Estimate& before, const Estimate& after, double risk, double z, double slack) {
    const double counting = counting_variance(before, after);
    const double inverse_runs = 1 / static_cast<double>(before.runs) + 1 / static_cast<double>(after.runs);
    const double slack_square = slack * slack * inverse_runs / 2;
    double square = z * z * counting + slack_square;
    const auto [variance, degrees] = spread_of(before, after);
    if (z * z * variance <= square) {
        return std::sqrt(square);
    }
    const double trust = degrees / (degrees + prior_degrees);
    square += trust * (z * z * variance - square);

    const boost::math::chi_squared_distribution<double, FastMath> chi_squared{degrees};
    const double explained = (counting + slack_square / std::pow(deviations_of_slack, 2)) *
                             quantile(complement(chi_squared, risk_of_wild)) / degrees;
    if (variance > explained) {
        const boost::math::students_t_distribution<double, FastMath> student{degrees + prior_degrees};
        square += (std::pow(quantile(complement(student, risk)), 2) - trust * z * z) * (variance - explained);
    }
    return std::sqrt(square);
}

double noise_of_closest_runs(const Estimate& lower, const Estimate& higher, double z, double slack) {
    const auto alone = [](const Estimate& side, const Extreme& run) {
        return Estimate{.counting = run.squares, .grain = side.grain * static_cast<double>(side.runs)};
    };
    const double counting = counting_variance(alone(lower, lower.highest), alone(higher, higher.lowest));
    return lower.highest.offset + std::sqrt(z * z * counting + slack * slack) - higher.lowest.offset;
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
    const auto [lowest, highest] = std::ranges::minmax(runs, {}, &Weighed::amount);
    estimate.lowest = {lowest.amount - estimate.mean, lowest.squares};
    estimate.highest = {highest.amount - estimate.mean, highest.squares};
    return estimate;
}

Difference difference_of(const Estimate& before, const Estimate& after, double risk, double slack) {
    risk = std::max(risk, 1e-12);
    const double z = quantile(complement(boost::math::normal_distribution<double, FastMath>{}, risk));
    const auto [lower, higher] =
        before.mean <= after.mean ? std::tie(before, after) : std::tie(after, before);
    return {before.mean, after.mean,
            std::min(noise_of_means(before, after, risk, z, slack),
                     noise_of_closest_runs(lower, higher, z, slack))};
}

}  // namespace perf_java

// Two runs of one program differ in three ways.
//
// Samples fall by chance. Among a thousand methods some always look changed, so all methods together get one
// small risk of a false alarm. Each has a part of it as large as its share of the profile (weighted
// Bonferroni), so the many small ones do not blunt the test of the few large ones.
//
// The host and the JIT drift: a whole run is some percent slower, or a method is compiled another way. More
// samples do not help against that. Half of the drift's square is taken to be the host's, which moves all
// methods together, so a method is allowed that half only as far as the whole has moved its way. How much the
// JIT and the collector themselves get done depends on when their threads are scheduled, and drifts far more.
//
// A timer falls in step with a loop. With a pass of 0.374 ms through two equal methods, 99 Hz hits the same
// spot of every 27th pass, and one method can get 105 samples to the other's 7. That shows as a streak, and
// only moves samples between methods.
#include "profile/changes.h"

#include <algorithm>
#include <map>
#include <numbers>
#include <set>

#include "profile/calls.h"

namespace perf_java {
namespace {

/// For each of the total, all methods' selves, and all methods' totals.
constexpr double family_risk = 0.0025;
/// A method drifts at least as much as one with this share, since the JIT's choices move that much around.
constexpr double least_drifting_share = 0.05;
/// Times the drift. In equal runs of javac, the JIT's time differed by up to 84%.
constexpr double housekeeping_drift = 4.5;
/// A longer streak is a phase of the program. A loop does not keep its pace so exactly for so long.
constexpr size_t longest_lockstep = 64;

double ratio_or_zero(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

/// The runs of one side.
class SideSums {
public:
    SideSums(std::span<const RunSums> runs, Counting counts) : runs_{runs}, counts_{counts} {
        double samples = 0;
        for (const RunSums& run : runs) {
            wholes_.push_back(counted(run.whole));
            samples += run.samples;
            const auto streak = static_cast<double>(std::min(run.longest_streak, longest_lockstep));
            lockstep_ = std::max(lockstep_, streak * ratio_or_zero(run.whole.amount, run.samples));
        }
        whole_ = estimate_of(wholes_, 0);
        whole_.grain = ratio_or_zero(whole_.mean, samples);
    }

    const Estimate& whole() const { return whole_; }
    /// The most that a timer in step with the program may have moved.
    double lockstep() const { return lockstep_; }

    std::vector<Weighed> parts(std::string_view name, Weighed MethodSums::* part) const {
        std::vector<Weighed> parts;
        for (const RunSums& run : runs_) {
            const auto found = run.methods.find(name);
            parts.push_back(found == run.methods.end() ? Weighed{} : counted(found->second.*part));
        }
        return parts;
    }

    /// `usual` is the share that both sides have if nothing has changed.
    Estimate share(std::vector<Weighed> parts, double usual) const {
        const double unit = ratio_or_zero(1, whole_.mean);
        const double own = ratio_or_zero(estimate_of(parts, 0).mean, whole_.mean);
        for (size_t run = 0; run < parts.size(); ++run) {
            // To first order, a sample inside the method raises its share, and one outside lowers it.
            const auto [amount, inside, housekeeping] = parts[run];
            const double outside = std::max(wholes_[run].squares - inside, 0.0);
            parts[run] = {(amount - own * wholes_[run].amount) * unit,
                          (std::pow(1 - usual, 2) * inside + usual * usual * outside) * unit * unit,
                          std::abs(housekeeping - usual * wholes_[run].housekeeping) * unit};
        }
        Estimate estimate = estimate_of(parts, whole_.grain * unit);
        estimate.mean = own;
        return estimate;
    }

    /// The sum of the shares of all methods' totals.
    double mean_depth() const {
        double sum = 0;
        for (const RunSums& run : runs_) {
            for (const auto& [name, method] : run.methods) {
                sum += method.total.amount;
            }
        }
        return std::max(ratio_or_zero(sum / static_cast<double>(runs_.size()), whole_.mean), 1.0);
    }

private:
    Weighed counted(Weighed sum) const {
        return {sum.amount, counts_ == Counting::exact ? 0 : sum.squares, sum.housekeeping};
    }

    std::span<const RunSums> runs_;
    Counting counts_;
    std::vector<Weighed> wholes_;
    Estimate whole_;
    double lockstep_ = 0;
};

/// What the rest of the profile can explain of a change.
struct Excuses {
    /// How much of the host's drift applies, from 0 to 1.
    double host = 0;
    /// What a method has gained from the others or lost to them, and nothing for the whole.
    std::optional<double> traded;
};

class ChangeFinder {
public:
    ChangeFinder(SideSums before, SideSums after, double drift)
        : before_{std::move(before)}, after_{std::move(after)}, drift_{drift} {}

    Difference total() const { return amounts(before_.whole(), after_.whole(), family_risk, {.host = 1}); }

    MethodChange method(std::string_view name) const {
        return {std::string{name}, change(name, &MethodSums::self, family_risk),
                change(name, &MethodSums::total, family_risk / mean_depth_)};
    }

    /// For something that has this share of the earlier total.
    double visible_growth(double share) const {
        const auto resized = [](Estimate estimate, double factor) {
            estimate.mean *= factor;
            estimate.counting *= factor;
            estimate.scatter *= std::pow(std::min(factor, 1.0), 2);
            for (Extreme* run : {&estimate.lowest, &estimate.highest}) {
                *run = {run->offset * std::min(factor, 1.0), run->squares * factor};
            }
            return estimate;
        };
        Estimate earlier = resized(before_.whole(), share);
        // The method is taken to be the program's own.
        earlier.housekeeping = share < 1 ? 0 : earlier.housekeeping;
        // What has grown has more noise.
        double growth = 0;
        for (int round = 0; round < 30; ++round) {
            const Estimate later =
                resized(after_.whole(), ratio_or_zero(earlier.mean * (1 + growth), after_.whole().mean));
            const Excuses excuses{.host = share < 1 ? 0.0 : 1.0};
            growth = ratio_or_zero(amounts(earlier, later, family_risk * share, excuses).noise, earlier.mean);
        }
        return growth;
    }

private:
    Difference amounts(const Estimate& earlier, const Estimate& later, double risk,
                       const Excuses& excuses) const {
        const double least = least_drifting_share * std::min(before_.whole().mean, after_.whole().mean);
        const double drifting = std::max(std::min(earlier.mean, later.mean), least);
        return difference_of(earlier, later, risk, slack(drifting, earlier, later, excuses));
    }

    double slack(double drifting, const Estimate& earlier, const Estimate& later,
                 const Excuses& excuses) const {
        // One function of the JVM's can take many times as long as last time, as a spinning collector does. A
        // collector that really has more to do shows in the whole.
        const auto [less, more] = std::minmax(earlier.housekeeping, later.housekeeping);
        return std::hypot(drift_ * drifting * std::hypot(1, excuses.host) / std::numbers::sqrt2,
                          drift_ * housekeeping_drift * (excuses.traded ? more : less),
                          excuses.traded.value_or(0));
    }

    /// 1 if the whole has moved in the direction of a method's change by all that the host may drift.
    double host_excuse(double change) const {
        const Estimate& earlier = before_.whole();
        const Estimate& later = after_.whole();
        const double moved = change < 0 ? earlier.mean - later.mean : later.mean - earlier.mean;
        const double inverse_runs =
            1 / static_cast<double>(earlier.runs) + 1 / static_cast<double>(later.runs);
        const double most = drift_ * std::min(earlier.mean, later.mean) * std::sqrt(inverse_runs) / 2;
        return std::clamp(ratio_or_zero(moved, most), 0.0, 1.0);
    }

    Change change(std::string_view name, Weighed MethodSums::* part, double risk_of_whole) const {
        const std::vector<Weighed> earlier_parts = before_.parts(name, part);
        const std::vector<Weighed> later_parts = after_.parts(name, part);
        const Estimate earlier = estimate_of(earlier_parts, before_.whole().grain);
        const Estimate later = estimate_of(later_parts, after_.whole().grain);
        const double wholes = before_.whole().mean + after_.whole().mean;
        const double usual = ratio_or_zero(earlier.mean + later.mean, wholes);
        const double risk = risk_of_whole * usual;

        const double own_change = later.mean - earlier.mean;
        const double others_change = after_.whole().mean - before_.whole().mean - own_change;
        const double traded = own_change * others_change < 0
                                  ? std::min({std::abs(own_change), std::abs(others_change),
                                              std::max(before_.lockstep(), after_.lockstep())})
                                  : 0;

        const Estimate earlier_share = before_.share(earlier_parts, usual);
        const Estimate later_share = after_.share(later_parts, usual);
        const double drifting = std::max(std::min(earlier_share.mean * (1 - earlier_share.mean),
                                                  later_share.mean * (1 - later_share.mean)),
                                         least_drifting_share);
        return {amounts(earlier, later, risk, {host_excuse(own_change), traded}),
                difference_of(earlier_share, later_share, risk,
                              slack(drifting, earlier_share, later_share,
                                    {.traded = ratio_or_zero(2 * traded, wholes)}))};
    }

    SideSums before_;
    SideSums after_;
    double drift_;
    double mean_depth_ = std::max(before_.mean_depth(), after_.mean_depth());
};

}  // namespace

void find_changes(Comparison& comparison, std::span<const RunSums> before, std::span<const RunSums> after,
                  Counting counts) {
    const ChangeFinder finder{{before, counts}, {after, counts}, comparison.drift};
    comparison.total = finder.total();
    comparison.visible_growth = finder.visible_growth(1);
    comparison.visible_growth_of_tenth = finder.visible_growth(0.1);
    std::set<std::string_view> names;
    for (const std::span<const RunSums> side : {before, after}) {
        for (const RunSums& run : side) {
            for (const auto& [name, method] : run.methods) {
                names.insert(name);
            }
        }
    }
    for (const std::string_view name : names) {
        comparison.methods.push_back(finder.method(name));
    }
}

std::vector<LatencyChange> latency_changes(std::span<const NamedProfile> before,
                                           std::span<const NamedProfile> after, double drift) {
    struct Timed {
        LatencyChange change;
        /// Each run's mean, with its variance.
        std::vector<Weighed> earlier;
        std::vector<Weighed> later;
    };
    std::map<std::pair<std::string_view, std::string_view>, Timed> overloads;
    for (const bool is_later : {false, true}) {
        const std::span<const NamedProfile> runs = is_later ? after : before;
        const auto count = static_cast<double>(runs.size());
        for (const NamedProfile& run : runs) {
            for (const MethodCalls& method : method_calls(run.profile)) {
                if (const Latencies& times = method.latencies; times.count() > 0) {
                    auto& [change, earlier, later] = overloads[{method.name, method.descriptor}];
                    change.label = std::max(change.label, method.label);
                    (is_later ? change.p99_after : change.p99_before) +=
                        static_cast<double>(times.percentile(99)) / count;
                    (is_later ? change.calls_after : change.calls_before) +=
                        static_cast<double>(method.calls) / count;
                    // A few calls can agree by chance, so one of them is taken to be off by a whole mean.
                    const auto mean = static_cast<double>(times.mean());
                    const auto timed = static_cast<double>(times.count());
                    (is_later ? later : earlier)
                        .push_back({mean, std::max(times.variance(), mean * mean / timed) / timed});
                }
            }
        }
    }
    std::vector<LatencyChange> changes;
    for (auto& [key, timed] : overloads) {
        if (timed.earlier.size() == before.size() && timed.later.size() == after.size()) {
            const Estimate earlier = estimate_of(timed.earlier, 1);
            const Estimate later = estimate_of(timed.later, 1);
            timed.change.mean =
                difference_of(earlier, later, family_risk / static_cast<double>(overloads.size()),
                              drift * std::min(earlier.mean, later.mean));
            changes.push_back(std::move(timed.change));
        }
    }
    return changes;
}

}  // namespace perf_java

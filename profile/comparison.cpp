// Puts the runs of both sides on one scale, and has the methods judged on it.
#include "profile/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "os/error.h"
#include "profile/calls.h"
#include "profile/changes.h"
#include "profile/copier.h"
#include "profile/sampling_rates.h"
#include "profile/totals.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;
using Runs = std::span<const NamedProfile>;
using AllRuns = std::vector<std::reference_wrapper<const NamedProfile>>;

double unit_of_weights(const Profile& profile) {
    return std::pow(10.0, -profile.metrics()[0].decimals);
}

Basis basis_of(const AllRuns& all, const ComparisonOptions& options) {
    const auto count = [&](Extent extent) {
        return std::ranges::count(all, extent,
                                  [](const NamedProfile& run) { return run.profile.info.extent; });
    };
    const auto timeless = std::ranges::find_if(
        all, [](const NamedProfile& run) { return run.profile.info.duration.count() <= 0; });
    if (options.basis == Basis::second && timeless != all.end()) {
        throw Error{fmt::format("{} does not say how long it was recorded", timeless->get().name),
                    "Leave out --per second, or keep recordings as .pb.gz."};
    }
    if (options.basis) {
        return *options.basis;
    }
    if (options.has_cut_runs) {
        return Basis::cut;
    }
    // What is in use at the end is a state, and has no rate.
    if (all.front().get().profile.metrics()[0].name.find("inuse_") != std::string::npos) {
        return Basis::run;
    }
    if (count(Extent::window) > 0) {
        return count(Extent::run) > 0 ? Basis::mixed : timeless == all.end() ? Basis::second : Basis::unknown;
    }
    return count(Extent::unknown) > 0 ? Basis::unknown : Basis::run;
}

bool must_convert_to_time(const AllRuns& all) {
    std::vector<const Profile*> profiles(all.size());
    std::ranges::transform(all, profiles.begin(), [](const NamedProfile& run) { return &run.profile; });
    return periods_differ(profiles);
}

/// With all but its profile.
Side side_of(Runs runs) {
    Side side{.recorded_unit = runs.front().profile.metrics()[0].unit};
    bool has_durations = true;
    for (const auto& [name, profile] : runs) {
        side.names.push_back(name);
        side.recorded += static_cast<double>(profile.total()) * unit_of_weights(profile);
        side.duration += profile.info.duration / std::ssize(runs);
        has_durations &= profile.info.duration.count() > 0;
    }
    side.recorded /= static_cast<double>(runs.size());
    side.duration = has_durations ? side.duration : nanoseconds{};
    return side;
}

ProfileInfo faults_of(Runs runs) {
    ProfileInfo all{.event = runs.front().profile.info.event};
    for (const auto& [name, profile] : runs) {
        all.lost_samples += profile.info.lost_samples;
        all.cut_stacks += profile.info.cut_stacks;
        all.unnamed_frames += profile.info.unnamed_frames;
        for (const std::string& warning : profile.info.warnings) {
            all.warnings.push_back(fmt::format("{}: {}", name, warning));
        }
    }
    return all;
}

/// `factors` has what a unit of each run's weights is in `metric`.
Profile mean_profile(Runs runs, std::span<const double> factors, Metric metric) {
    StackTables tables;
    std::vector<long double> amounts;
    bool is_scaled = runs.size() > 1;
    metric.decimals = 0;
    for (size_t run = 0; run < runs.size(); ++run) {
        const Profile& profile = runs[run].profile;
        is_scaled |= factors[run] != unit_of_weights(profile);
        metric.decimals = std::max(metric.decimals, profile.metrics()[0].decimals);
        Copier copier{profile, tables};
        const std::vector<uint64_t> weights = self_weights(profile);
        for (StackId stack = 0; stack < weights.size(); ++stack) {
            if (weights[stack] > 0) {
                const StackId copy = copier.stack(stack);
                amounts.resize(tables.stacks().size());
                amounts[copy] += static_cast<long double>(weights[stack]) * factors[run] / runs.size();
            }
        }
    }
    // Or a stack with one sample could round to none, and read as new.
    if (is_scaled && metric.unit != "nanoseconds" && metric.unit != "bytes" &&
        runs.front().profile.total() < uint64_t{1} << 40) {
        metric.decimals = std::max(metric.decimals, 2);
    }
    Profile mean{{metric}, Detail::totals, tables};
    mean.info = faults_of(runs);
    constexpr long double most = std::numeric_limits<uint64_t>::max();
    for (StackId stack = 0; stack < amounts.size(); ++stack) {
        if (amounts[stack] > 0) {
            const long double weight = std::round(amounts[stack] * std::pow(10.0L, metric.decimals));
            mean.add({stack}, static_cast<uint64_t>(std::clamp(weight, 1.0L, most)));
        }
    }
    return mean;
}

}  // namespace

Comparison compare_runs(Runs before, Runs after, const ComparisonOptions& options) {
    AllRuns all;
    for (const Runs side : {before, after}) {
        all.insert(all.end(), side.begin(), side.end());
    }
    const NamedProfile* with_event = &before.front();
    for (const NamedProfile& run : all) {
        check_same_unit(*with_event, run, "compare");
        with_event = with_event->profile.info.event.empty() ? &run : with_event;
    }

    const Profile& last = after.back().profile;
    Comparison comparison{.before = side_of(before),
                          .after = side_of(after),
                          .metric = last.metrics()[0],
                          .basis = basis_of(all, options),
                          .has_cut_runs = options.has_cut_runs,
                          .is_converted_to_time = must_convert_to_time(all),
                          .is_of_leaves = is_weighed_by_calls(last) || overlaps_callees(last, 0)};
    if (comparison.is_converted_to_time) {
        comparison.metric = {"cpu", "nanoseconds"};
    }
    // In a chosen time, calls come by chance as samples do.
    const bool is_exact = counts_calls(last) && comparison.basis != Basis::second;
    comparison.drift = options.drift.value_or(is_exact && is_weighed_by_calls(last) ? 0 : usual_drift);

    std::vector<double> factors;
    std::vector<RunSums> sums;
    for (const NamedProfile& run : all) {
        const Profile& profile = run.profile;
        const double stretch = comparison.basis == Basis::second
                                   ? std::chrono::duration<double>{comparison.after.duration} /
                                         std::chrono::duration<double>{profile.info.duration}
                                   : 1;
        factors.push_back(unit_of_weights(profile) * stretch *
                          (comparison.is_converted_to_time ? mean_period_of(profile) : 1));
        sums.push_back(run_sums(profile, factors.back()));
        comparison.metric.decimals = std::max(comparison.metric.decimals, profile.metrics()[0].decimals);
        comparison.lacks_counts |=
            !is_exact && all.size() == 2 && sums.back().samples == 0 && profile.total() > 0;
    }
    comparison.before.profile = mean_profile(before, factors, comparison.metric);
    comparison.after.profile =
        mean_profile(after, std::span{factors}.subspan(before.size()), comparison.metric);
    find_changes(comparison, std::span{sums}.first(before.size()), std::span{sums}.subspan(before.size()),
                 is_exact ? Counting::exact : Counting::sampled);
    comparison.latencies = latency_changes(before, after, options.drift.value_or(usual_drift));
    if (options.is_for_gate && comparison.basis == Basis::unknown && comparison.lengths_differ()) {
        ComparisonOptions by_the_second = options;
        by_the_second.basis = Basis::second;
        comparison.per_second = std::make_shared<Comparison>(compare_runs(before, after, by_the_second));
    }
    return comparison;
}

Comparison exact_comparison(NamedProfile before, NamedProfile after) {
    const auto whole_side = [](NamedProfile& run) {
        Side side = side_of({&run, 1});
        run.profile.info = faults_of({&run, 1});
        side.profile = std::move(run.profile);
        return side;
    };
    Comparison comparison{.before = whole_side(before), .after = whole_side(after), .basis = Basis::run};
    comparison.metric = comparison.after.profile.metrics()[0];
    comparison.total = {comparison.before.recorded, comparison.after.recorded};
    return comparison;
}

double noise_per_root(const Difference& method) {
    return method.is_beyond_noise() ? method.noise / std::sqrt(method.before + method.after)
                                    : std::numeric_limits<double>::infinity();
}

}  // namespace perf_java

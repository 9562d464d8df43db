#include "profile/run_sums.h"

#include <functional>
#include <numeric>

#include "profile/inlined_code.h"
#include "profile/totals.h"

namespace perf_java {
namespace {

/// The metric that says how many samples an entry of the profile stands for.
std::optional<size_t> counting_metric(const Profile& profile) {
    const std::vector<Metric>& metrics = profile.metrics();
    for (const std::string_view unit : {"samples", "calls", "events", "exceptions"}) {
        const auto found = std::ranges::find(metrics, unit, &Metric::unit);
        // In a sample that was kept apart, a number of events is an estimate too.
        if (found != metrics.end() &&
            (unit == "samples" || unit == "calls" || profile.detail() == Detail::totals)) {
            return found - metrics.begin();
        }
    }
    return std::nullopt;
}

size_t longest_streak_of(const Profile& profile) {
    if (profile.detail() != Detail::times || profile.info.frequency_hz == 0) {
        return 0;
    }
    struct Streak {
        TextId leaf = empty_text;
        size_t length = 0;
    };
    std::vector<Streak> by_thread(profile.threads().size());
    size_t longest = 0;
    for (const uint32_t index : samples_by_time(profile)) {
        if (const Sample& sample = profile.samples()[index]; sample.stack != empty_stack) {
            const TextId leaf = profile.frames()[profile.stacks()[sample.stack].frame].name;
            Streak& streak = by_thread[sample.thread];
            streak = {leaf, streak.leaf == leaf ? streak.length + 1 : 1};
            longest = std::max(longest, streak.length);
        }
    }
    return longest;
}

/// Sets one field of the whole and of each method to its sum over the samples.
void add_up(const Profile& profile, const std::function<double(size_t sample)>& value_of,
            double Weighed::* field, RunSums& sums) {
    std::vector<double> by_stack(profile.stacks().size());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        by_stack[profile.samples()[index].stack] += value_of(index);
    }
    sums.whole.*field = std::reduce(by_stack.begin(), by_stack.end());
    if (sums.whole.*field == 0) {
        return;
    }
    // As whole numbers of a small power of two, the values add up by method as weights do, and counts stay
    // exact.
    const double unit = std::ldexp(1, std::ilogb(sums.whole.*field) - 61);
    Profile weights = profile.emptied({Metric{}}, Detail::totals);
    for (StackId stack = 0; stack < by_stack.size(); ++stack) {
        if (by_stack[stack] > 0) {
            weights.add({stack}, static_cast<uint64_t>(by_stack[stack] / unit));
        }
    }
    for (const MethodTotal& method : method_totals(weights)) {
        MethodSums& own = sums.methods[profile.text(method.name)];
        own.self.*field = static_cast<double>(method.self) * unit;
        own.total.*field = static_cast<double>(method.total) * unit;
    }
}

RunSums sums_by_name(const Profile& profile, double factor) {
    RunSums sums{.longest_streak = longest_streak_of(profile)};
    const auto amount_of = [&](size_t sample) {
        return static_cast<double>(profile.weight(sample)) * factor;
    };
    add_up(profile, amount_of, &Weighed::amount, sums);
    const std::vector<bool> is_housekeeping = housekeeping_samples(profile);
    const auto housekeeping_of = [&](size_t sample) {
        return is_housekeeping[sample] ? amount_of(sample) : 0;
    };
    add_up(profile, housekeeping_of, &Weighed::housekeeping, sums);

    const std::optional<size_t> counter = counting_metric(profile);
    if (!counter && profile.detail() == Detail::totals) {
        return sums;
    }
    const double per_count = counter ? std::pow(10.0, -profile.metrics()[*counter].decimals) : 1;
    const auto count_of = [&](size_t sample) {
        const uint64_t counted = counter ? profile.values(sample)[*counter] : 0;
        return counted > 0 ? static_cast<double>(counted) * per_count : 1;
    };
    for (size_t sample = 0; sample < profile.samples().size(); ++sample) {
        sums.samples += profile.weight(sample) > 0 ? count_of(sample) : 0;
    }
    const auto squares_of = [&](size_t sample) { return std::pow(amount_of(sample), 2) / count_of(sample); };
    add_up(profile, squares_of, &Weighed::squares, sums);
    return sums;
}

}  // namespace

RunSums run_sums(const Profile& profile, double factor) {
    const std::optional<Profile> told_apart = with_inlined_code_told_apart(profile);
    return sums_by_name(told_apart ? *told_apart : profile, factor);
}

}  // namespace perf_java

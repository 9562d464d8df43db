#include "profile/sampling_rates.h"

#include <algorithm>
#include <cmath>

#include "profile/events.h"

namespace perf_java {
namespace {

Metric time_of_samples(const Profile& profile) {
    const std::string& event = profile.info.event;
    return {event_named(event).weighing == Weighing::cpu_time ? "cpu" : event, "nanoseconds"};
}

/// The number of metrics if there is none.
size_t column_of_time(const Profile& profile) {
    return std::ranges::find(profile.metrics(), time_of_samples(profile)) - profile.metrics().begin();
}

double samples_in(const Profile& profile, uint64_t weight) {
    return static_cast<double>(weight) * std::pow(10.0, -profile.metrics()[0].decimals);
}

}  // namespace

bool has_time_of_samples(const Profile& profile) {
    return column_of_time(profile) < profile.metrics().size();
}

double mean_period_of(const Profile& profile) {
    if (has_time_of_samples(profile) && profile.total() > 0) {
        return static_cast<double>(profile.total(column_of_time(profile))) /
               samples_in(profile, profile.total());
    }
    return profile.info.frequency_hz > 1e-6 ? 1e9 / profile.info.frequency_hz : 0;
}

bool periods_differ(std::span<const Profile* const> profiles) {
    const Profile& first = *profiles.front();
    bool differ = false;
    for (const Profile* profile : profiles) {
        if (!counts_samples(*profile) || mean_period_of(*profile) == 0) {
            return false;
        }
        const bool names_rates = first.info.frequency_hz > 0 && profile->info.frequency_hz > 0;
        differ |= names_rates ? rates_differ(first.info, profile->info)
                              : std::abs(mean_period_of(*profile) / mean_period_of(first) - 1) > 0.01;
    }
    return differ;
}

Profile weighed_by_time(const Profile& profile) {
    const size_t column = column_of_time(profile);
    const bool has_column = has_time_of_samples(profile);
    const double period = mean_period_of(profile);
    std::vector<Metric> metrics = profile.metrics();
    if (!has_column) {
        metrics.push_back(time_of_samples(profile));
    }
    const auto move_to_front = [&](auto& items) {
        std::rotate(items.begin(), items.begin() + column, items.begin() + column + 1);
    };
    move_to_front(metrics);
    Profile result = profile.emptied(metrics, profile.detail());
    std::vector<uint64_t> values;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        values.assign(profile.values(index).begin(), profile.values(index).end());
        if (!has_column) {
            values.push_back(
                static_cast<uint64_t>(std::min(std::round(samples_in(profile, values[0]) * period), 0x1p63)));
        }
        move_to_front(values);
        result.add(profile.samples()[index], values);
    }
    return result;
}

void weigh_alike(std::span<Profile* const> profiles) {
    if (std::ranges::none_of(profiles,
                             [](const Profile* profile) { return column_of_time(*profile) == 0; })) {
        return;
    }
    for (Profile* profile : profiles) {
        if (counts_samples(*profile) && (has_time_of_samples(*profile) || mean_period_of(*profile) > 0)) {
            *profile = weighed_by_time(*profile);
        }
    }
}

}  // namespace perf_java

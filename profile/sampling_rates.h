#pragma once

#include <span>

#include "profile/profile.h"

/// Samples that were taken at different rates add up and compare only as the time that they stand for.
namespace perf_java {

inline bool counts_samples(const Profile& profile) {
    return profile.metrics()[0].unit == "samples";
}

inline bool rates_differ(const ProfileInfo& first, const ProfileInfo& second) {
    return first.frequency_hz > 0 && second.frequency_hz > 0 && first.frequency_hz != second.frequency_hz;
}

/// Whether a metric has the nanoseconds that each sample stands for.
bool has_time_of_samples(const Profile& profile);

/// The mean nanoseconds that a sample stands for, or 0.
double mean_period_of(const Profile& profile);

/// Whether all count samples whose periods are known, and those differ.
bool periods_differ(std::span<const Profile* const> profiles);

/// With the samples' time as its first metric. It must count samples, and have that metric or a period.
Profile weighed_by_time(const Profile& profile);

/// If some are weighed by the time of their samples and others by their count, weighs all by time.
void weigh_alike(std::span<Profile* const> profiles);

}  // namespace perf_java

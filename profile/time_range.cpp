#include "profile/time_range.h"

#include <algorithm>
#include <utility>

#include "profile/calls.h"
#include "profile/events.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

uint64_t share_of(uint64_t value, uint64_t part, uint64_t whole) {
    return part >= whole ? value : static_cast<uint64_t>(__uint128_t{value} * part / whole);
}

ProfileInfo narrowed_info(ProfileInfo info, TimeRange range) {
    const nanoseconds from = range.from.value_or(nanoseconds{});
    const nanoseconds to = std::min(range.to.value_or(info.duration), info.duration);
    if (to < info.duration) {
        info.extent = Extent::window;
    } else if (from.count() > 0 && info.extent == Extent::run) {
        // The rest of a run is neither a known amount of work nor a chosen time.
        info.extent = Extent::unknown;
    }
    info.start += from;
    info.start_since_epoch += info.start_since_epoch.count() == 0 ? nanoseconds{} : from;
    info.duration = std::max(to - from, nanoseconds{});
    std::erase_if(info.markers, [&](const Marker& marker) {
        return marker.start + marker.length < info.start || marker.start > info.start + info.duration;
    });
    return info;
}

/// Calls `visit` with the index of each sample that reaches into the range, its part there, and that part's
/// values.
template <typename Visit>
void for_each_part(const Profile& profile, TimeRange range, Visit visit) {
    std::vector<uint64_t> shares(profile.metrics().size());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        Sample sample = profile.samples()[index];
        const nanoseconds time = sample.time - profile.info.start;
        if ((range.from && time + std::max(sample.length, nanoseconds{1}) <= *range.from) ||
            (range.to && time >= *range.to)) {
            continue;
        }
        const uint64_t length = sample.length.count();
        const nanoseconds start = std::max(range.from.value_or(time) - time, nanoseconds{});
        const nanoseconds end = range.to ? std::min(*range.to - time, sample.length) : sample.length;
        for (size_t metric = 0; metric < shares.size(); ++metric) {
            const uint64_t value = profile.values(index)[metric];
            const std::string& unit = profile.metrics()[metric].unit;
            shares[metric] =
                (unit == "nanoseconds" || unit == "samples") && length > 0
                    ? share_of(value, end.count(), length) - share_of(value, start.count(), length)
                : start.count() == 0 ? value
                                     : 0;
        }
        sample.time += start;
        sample.length = end - start;
        visit(index, sample, std::span{shares});
    }
}

/// How many of a sample's calls have ended `elapsed` into its length. They are evenly spaced, and the odd
/// digits of the latency place the first, or every sample of one call would have it at the same moment.
/// viewer/profile/calls.js does the same.
uint64_t calls_ended(const Sample& sample, uint64_t calls, nanoseconds elapsed) {
    constexpr uint64_t phases = 997;
    const uint64_t length = sample.length.count();
    const __uint128_t head_start = __uint128_t{length} * (sample.latency.count() % phases) / phases;
    return static_cast<uint64_t>((__uint128_t{calls} * elapsed.count() + head_start) / length);
}

void add_calls_within(const Profile& profile, TimeRange range, size_t calls_metric, Profile& result) {
    std::vector<uint64_t> shares(profile.metrics().size());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        Sample sample = profile.samples()[index];
        const std::span<const uint64_t> values = profile.values(index);
        const nanoseconds time = sample.time - profile.info.start;
        if (sample.is_slow_call || sample.length.count() == 0) {
            const nanoseconds last = time + std::max(sample.length - nanoseconds{1}, nanoseconds{});
            if (last >= range.from.value_or(last) && (!range.to || last < *range.to)) {
                result.add(sample, values);
            }
            continue;
        }
        const nanoseconds start = std::clamp(range.from.value_or(time) - time, {}, sample.length);
        const nanoseconds end = range.to ? std::clamp(*range.to - time, start, sample.length) : sample.length;
        // Time without a call is shared out by the nanosecond.
        const uint64_t whole = values[calls_metric] > 0 ? values[calls_metric] : sample.length.count();
        const uint64_t earlier = calls_ended(sample, whole, start);
        const uint64_t ended = calls_ended(sample, whole, end);
        if (ended > earlier) {
            std::ranges::transform(values, shares.begin(), [&](uint64_t value) {
                return share_of(value, ended, whole) - share_of(value, earlier, whole);
            });
            sample.time += start;
            sample.length = end - start;
            result.add(sample, shares);
        }
    }
}

}  // namespace

bool is_measured_wait(const Profile& profile, size_t index) {
    const Sample& sample = profile.samples()[index];
    return sample.state != RunState::running && std::cmp_equal(sample.length.count(), profile.weight(index));
}

Profile within(const Profile& profile, TimeRange range) {
    Profile result = profile.emptied(profile.metrics(), profile.detail());
    result.info = narrowed_info(profile.info, range);
    if (const std::optional<CallMetrics> metrics = call_metrics(profile)) {
        add_calls_within(profile, range, metrics->calls, result);
        return result;
    }
    struct ThreadTime {
        uint64_t measured = 0;
        uint64_t estimated = 0;
    };
    std::vector<ThreadTime> times(profile.threads().size());
    if (event_named(profile.info.event).measures_switches()) {
        for_each_part(profile, range, [&](size_t index, const Sample& part, std::span<uint64_t> values) {
            // A thread without an id stands for many. A file without lengths has no times to go by.
            if (const Thread& thread = profile.threads()[part.thread];
                thread.tid >= 0 && !thread.is_virtual && part.length.count() > 0) {
                (is_measured_wait(profile, index) ? times[part.thread].measured
                                                  : times[part.thread].estimated) += values[0];
            }
        });
    }
    const uint64_t room = result.info.duration.count();
    for_each_part(profile, range, [&](size_t index, const Sample& part, std::span<uint64_t> values) {
        const auto [measured, estimated] = times[part.thread];
        if (room > 0 && part.length.count() > 0) {
            values[0] = is_measured_wait(profile, index)
                            ? share_of(values[0], room, measured)
                            : share_of(values[0], room - std::min(room, measured), estimated);
        }
        // Rounding must not make an estimate look measured.
        Sample kept = part;
        if (!is_measured_wait(profile, index) && std::cmp_equal(part.length.count(), values[0]) &&
            part.state != RunState::running && values[0] > 0) {
            ++kept.length;
        }
        result.add(kept, values);
    });
    return result;
}

}  // namespace perf_java

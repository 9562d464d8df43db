#include "formats/jfr/track_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/error.h"
#include "os/text.h"
#include "profile/sampling_rates.h"
#include "profile/spelling.h"
#include "profile/thread_groups.h"

namespace perf_java::jfr {
namespace {

/// Where the track has the metric for all its samples.
std::optional<size_t> known_column(const OpenTrack& track, const Metric& metric) {
    const std::vector<Metric>& metrics = track.profile.metrics();
    const size_t column = std::ranges::find(metrics, metric) - metrics.begin();
    return column < metrics.size() && (track.unknown_metrics >> column & 1) == 0 ? std::optional{column}
                                                                                 : std::nullopt;
}

/// One profile of the tracks that different writers gave an event, with the metrics that all of them have.
Profile joined(std::span<OpenTrack* const> parts) {
    Profile& first = parts.front()->profile;
    if (parts.size() == 1 && parts.front()->unknown_metrics == 0) {
        return std::move(first);
    }
    std::vector<Metric> metrics = first.metrics();
    std::erase_if(metrics, [&](const Metric& metric) {
        return std::ranges::any_of(parts,
                                   [&](const OpenTrack* part) { return !known_column(*part, metric); });
    });
    if (metrics.empty()) {
        throw Error{fmt::format("The JFR chunks have no metric of {} in common", printable(first.info.event)),
                    "Report each file alone."};
    }
    Profile all = first.emptied(metrics, first.detail());
    all.info = {.event = first.info.event};
    std::vector<size_t> columns(metrics.size());
    std::vector<uint64_t> values(metrics.size());
    for (OpenTrack* part : parts) {
        const Profile own = std::exchange(part->profile, Profile{part->profile.metrics()});
        std::ranges::transform(metrics, columns.begin(),
                               [&](const Metric& metric) { return known_column(*part, metric).value_or(0); });
        for (size_t index = 0; index < own.samples().size(); ++index) {
            std::ranges::transform(columns, values.begin(), [&](size_t at) { return own.values(index)[at]; });
            all.add(own.samples()[index], values);
        }
        all.info.cut_stacks += own.info.cut_stacks;
        all.info.unnamed_frames += own.info.unnamed_frames;
        for (const RecordedJvm& jvm : own.info.jvms) {
            all.info.jvm_with_pid(jvm.pid).cut_stacks += jvm.cut_stacks;
            all.info.jvm_with_pid(jvm.pid).unnamed_frames += jvm.unnamed_frames;
        }
    }
    return all;
}

}  // namespace

OpenTrack& TrackSet::track(const std::string& event, const std::vector<Metric>& metrics, int rank) {
    for (Entry& entry : entries_) {
        if (entry.track.profile.info.event == event && entry.track.profile.metrics() == metrics) {
            return entry.track;
        }
    }
    if (entries_.size() == 256) {
        throw Error{"The JFR file has over 256 kinds of sample", "It is damaged. Copy it again."};
    }
    const Detail detail = keeps_times() ? Detail::times : Detail::totals;
    OpenTrack& added = entries_.emplace_back(rank, OpenTrack{Profile{metrics, detail, recording_}}).track;
    added.profile.info.event = event;
    return added;
}

bool TrackSet::is_needed(const OpenTrack& track) const {
    const std::string& event = track.profile.info.event;
    if (const std::string& wanted = options_.event; !wanted.empty()) {
        return is_chosen_by(wanted, event) || (wanted == "cpu" && event == "cputime");
    }
    const int rank =
        std::ranges::find(entries_, &track, [](const Entry& entry) { return &entry.track; })->rank;
    return options_.needs_other_tracks || std::ranges::none_of(entries_, [&](const Entry& entry) {
               return entry.rank < rank && !entry.track.profile.samples().empty();
           });
}

ThreadId TrackSet::intern(int32_t pid, int64_t tid, std::string_view name, bool is_virtual) {
    size_t* pool_size = nullptr;
    if (is_virtual && !options_.needs_each_thread) {
        const std::string pool = thread_group_name(name);
        pool_size = &pool_sizes_[{pid, pool}];
        if (*pool_size > 2 * largest_group_shown_apart) {
            return recording_.intern(Thread{pid, -1, recording_.intern(pool), true});
        }
    }
    const size_t known = recording_.threads().size();
    const ThreadId thread = recording_.intern(Thread{pid, tid, recording_.intern(name), is_virtual});
    if (pool_size != nullptr && thread == known) {
        ++*pool_size;
    }
    return thread;
}

size_t TrackSet::kept_samples() const {
    size_t count = 0;
    for (const Entry& entry : entries_) {
        count += entry.track.profile.samples().size();
    }
    return count;
}

void TrackSet::warn_of_gaps(std::span<Entry* const> entries) {
    std::map<std::string, std::vector<std::string>> events_of_gaps;
    for (const Entry* entry : entries) {
        const std::string& event = entry->track.profile.info.event;
        if (!is_needed(entry->track)) {
            continue;
        }
        for (const std::string& gap : entry->track.gaps) {
            events_of_gaps[gap].push_back(event);
        }
        if (entry->track.lists > 1) {
            info().warn(
                fmt::format("`{}` adds up {} lists of old objects, so an object may count more than once.",
                            event, entry->track.lists));
        }
    }
    std::vector<std::string> gaps;
    gaps.reserve(events_of_gaps.size());
    for (const auto& [gap, events] : events_of_gaps) {
        gaps.push_back(fmt::format("{} ({})", gap, join(events, ", ")));
    }
    if (!gaps.empty()) {
        info().warn(fmt::format("JFR left out {}.", prose_list(gaps)));
    }
}

Recording TrackSet::finish() {
    std::vector<Entry*> entries;
    for (Entry& entry : entries_) {
        if (!entry.track.profile.samples().empty()) {
            entries.push_back(&entry);
        }
    }
    std::ranges::stable_sort(entries, {}, &Entry::rank);
    const auto event_of = [](Entry* entry) -> std::string& { return entry->track.profile.info.event; };
    if (const auto better = std::ranges::find(entries, "cputime", event_of);
        better != entries.end() && std::ranges::count(entries, "cpu", event_of) == 0) {
        event_of(*better) = "cpu";
    }
    warn_of_gaps(entries);

    ProfileInfo& all = info();
    all.start = all.start_since_epoch = std::chrono::nanoseconds{std::min(start_, end_)};
    all.duration = std::chrono::nanoseconds{end_} - all.start;
    all.jvm = releases_of(all.jvms);
    std::ranges::stable_sort(all.markers, {}, &Marker::start);
    while (!entries.empty()) {
        const std::string& event = event_of(entries.front());
        std::vector<OpenTrack*> parts;
        std::set<double> rates;
        std::erase_if(entries, [&](Entry* entry) {
            if (event_of(entry) == event) {
                parts.push_back(&entry->track);
                rates.insert(entry->track.frequencies_hz.begin(), entry->track.frequencies_hz.end());
            }
            return event_of(entry) == event;
        });
        for (OpenTrack* part : parts) {
            part->unknown_metrics |= part->has_rough_time && rates.size() < 2 ? 2 : 0;
        }
        Profile& track = recording_.tracks.emplace_back(joined(parts));
        if (rates.size() > 1 && counts_samples(track)) {
            if (has_time_of_samples(track)) {
                track = weighed_by_time(track);
            } else if (is_chosen_by(options_.event, track.info.event)) {
                all.warn(fmt::format(
                    "The rate of {} changes and is not always given, so its samples do not weigh the same.",
                    track.info.event));
            }
        }
        ProfileInfo& own = track.info;
        own.frequency_hz = rates.size() == 1 ? *rates.begin() : 0;
        std::erase_if(own.jvms, [](const RecordedJvm& jvm) { return jvm.pid < 0; });
    }
    return std::move(recording_);
}

}  // namespace perf_java::jfr

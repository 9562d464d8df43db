#include "formats/jfr/track_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::jfr {
namespace {

Profile without_unknown_metrics(OpenTrack& track) {
    const Profile& whole = track.profile;
    if (track.unknown_metrics == 0) {
        return std::move(track.profile);
    }
    std::vector<size_t> columns;
    std::vector<Metric> metrics;
    for (size_t column = 0; column < whole.metrics().size(); ++column) {
        if ((track.unknown_metrics >> column & 1) == 0) {
            columns.push_back(column);
            metrics.push_back(whole.metrics()[column]);
        }
    }
    Profile known = whole.emptied(std::move(metrics), whole.detail());
    std::vector<uint64_t> values(columns.size());
    for (size_t index = 0; index < whole.samples().size(); ++index) {
        std::ranges::transform(columns, values.begin(), [&](size_t at) { return whole.values(index)[at]; });
        known.add(whole.samples()[index], values);
    }
    track.profile = Profile{};
    return known;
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
        if (entry->track.frequencies_hz.size() > 1) {
            info().warn(fmt::format("The rate of {} changes, so its samples do not weigh the same.", event));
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
    for (Entry* entry : entries) {
        const std::set<double>& rates = entry->track.frequencies_hz;
        ProfileInfo& own = recording_.tracks.emplace_back(without_unknown_metrics(entry->track)).info;
        own.frequency_hz = rates.size() == 1 ? *rates.begin() : 0;
        std::erase_if(own.jvms, [](const RecordedJvm& jvm) { return jvm.pid < 0; });
    }
    return std::move(recording_);
}

}  // namespace perf_java::jfr

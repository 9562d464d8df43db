#include "profile/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/error.h"
#include "os/text.h"
#include "profile/events.h"

namespace perf_java {
namespace {

/// A list of the events of the other tracks that have samples.
std::string events_other_than(const Recording& recording, size_t track) {
    constexpr size_t most_named = 50;
    std::vector<std::string> events;
    for (size_t other = 0; other < recording.tracks.size() && events.size() < most_named; ++other) {
        if (other != track && !recording.tracks[other].samples().empty()) {
            events.push_back(recording.tracks[other].info.event);
        }
    }
    return join(events, ", ");
}

}  // namespace

Profile& Recording::add_track(const std::string& event, std::vector<Metric> metrics, Detail detail) {
    tracks.emplace_back(std::move(metrics), detail, *this).info.event = event;
    return tracks.back();
}

Profile& Recording::completed(size_t track) {
    ProfileInfo& whole = tracks[track].info;
    const ProfileInfo own = std::exchange(whole, info);
    whole.event = own.event;
    whole.frequency_hz = own.frequency_hz;
    whole.cut_stacks = own.cut_stacks;
    whole.unnamed_frames = own.unnamed_frames;
    whole.jvms = own.jvms;
    return tracks[track];
}

void Recording::warn_of_all_but(size_t track) {
    if (const std::string others = events_other_than(*this, track); !others.empty()) {
        info.warn(fmt::format(
            "Kept the first event, {}, and dropped {}. Choose with -e (for stackcollapse, --event-filter).",
            tracks[track].info.event, others));
    }
}

std::vector<Profile> all_tracks(Recording recording) {
    std::vector<Profile> tracks;
    for (size_t index = 0; index < recording.tracks.size(); ++index) {
        const Profile& track = recording.tracks[index];
        if (!track.samples().empty() || event_named(track.info.event).name == track.info.event) {
            tracks.push_back(std::move(recording.completed(index)));
        }
    }
    if (tracks.empty()) {
        tracks.push_back(std::move(recording.completed(0)));
    }
    std::ranges::stable_partition(tracks, [](const Profile& track) { return !track.samples().empty(); });
    return tracks;
}

bool is_chosen_by(std::string_view wanted, std::string_view event) {
    return wanted.empty() || event.empty() || is_wanted_event(wanted, event) ||
           event_named(event).name == wanted;
}

std::optional<size_t> quiet_track(const Recording& recording, std::string_view wanted) {
    std::optional<size_t> quiet;
    for (size_t index = 0; index < recording.tracks.size(); ++index) {
        const Profile& track = recording.tracks[index];
        if (!is_chosen_by(wanted, track.info.event)) {
            continue;
        }
        const Event& event = event_named(track.info.event);
        if (!track.samples().empty() || event.name.empty() || event.weighing == Weighing::cpu_time ||
            event.weighing == Weighing::wall_time) {
            return std::nullopt;
        }
        quiet = quiet.value_or(index);
    }
    return quiet;
}

Profile choose_track(Recording recording, std::string_view wanted, std::string_view input_name) {
    const auto is_wanted = [&](const Profile& track) {
        return !track.samples().empty() && is_chosen_by(wanted, track.info.event);
    };
    size_t track = std::ranges::find_if(recording.tracks, is_wanted) - recording.tracks.begin();
    if (track == recording.tracks.size()) {
        if (const std::string others = events_other_than(recording, track); !others.empty()) {
            throw Error{fmt::format("There are no samples of the event '{}' in {}", wanted, input_name),
                        fmt::format("Choose one that it has: {}.", others)};
        }
        track = 0;
    } else if (wanted.empty()) {
        recording.warn_of_all_but(track);
    } else if (recording.tracks[track].info.event.empty()) {
        recording.info.warn(fmt::format("{} does not name its events, so all are kept.", input_name));
    }
    return std::move(recording.completed(track));
}

}  // namespace perf_java

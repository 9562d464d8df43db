#include "profile/tracks.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"
#include "profile/copier.h"

namespace perf_java {
namespace {

/// A profile that holds no recording, as of a command that has started no JVM, has no times.
void widen(ProfileInfo& all, const ProfileInfo& part) {
    if (part.start.count() == 0 && part.duration.count() == 0) {
        return;
    }
    const bool is_first = all.start.count() == 0 && all.duration.count() == 0;
    const auto end = is_first ? part.start + part.duration
                              : std::max(all.start + all.duration, part.start + part.duration);
    if (is_first || part.start < all.start) {
        all.start = part.start;
        all.start_since_epoch = part.start_since_epoch;
    }
    all.duration = end - all.start;
}

}  // namespace

Profile copied_to(StackTables tables, const Profile& profile) {
    Profile copy{profile.metrics(), profile.detail(), std::move(tables)};
    copy.info = profile.info;
    Copier copier{profile, copy};
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        copy.add(copier.sample(profile.samples()[index]), profile.values(index));
    }
    return copy;
}

void align(std::span<Profile> profiles) {
    ProfileInfo all{.markers = profiles.front().info.markers};
    for (const Profile& profile : profiles) {
        widen(all, profile.info);
        all.age_span = std::max(all.age_span, profile.info.age_span);
        all.lost_samples = std::max(all.lost_samples, profile.info.lost_samples);
        for (const std::string& warning : profile.info.warnings) {
            all.warn(warning);
        }
        for (const RecordedJvm& jvm : profile.info.jvms) {
            all.jvm_with_pid(jvm.pid) = {jvm.pid, jvm.command, jvm.release};
        }
    }
    for (Profile& profile : profiles) {
        ProfileInfo& info = profile.info;
        info.start = all.start;
        info.start_since_epoch = all.start_since_epoch;
        info.duration = all.duration;
        info.age_span = all.age_span;
        info.lost_samples = all.lost_samples;
        info.warnings = all.warnings;
        info.markers = all.markers;
        for (const RecordedJvm& own : std::exchange(info.jvms, all.jvms)) {
            info.jvm_with_pid(own.pid) = own;
        }
    }
}

std::vector<Profile> merged_tracks(std::vector<NamedTracks> inputs, Placing placing) {
    if (inputs.size() == 1) {
        return std::move(inputs.front().tracks);
    }
    const auto find_track = [](NamedTracks& input, const std::string& event) {
        return std::ranges::find_if(input.tracks,
                                    [&](const Profile& track) { return are_alike(track.info.event, event); });
    };
    std::vector<std::string> events;
    for (const Profile& track : inputs.front().tracks) {
        events.push_back(track.info.event);
    }
    const StackTables tables;
    std::vector<Profile> sums;
    // With no event in common the first tracks are tried, since an input need not name its event.
    const auto add_sum = [&](const auto& track_of) {
        std::vector<NamedProfile> parts;
        for (NamedTracks& input : inputs) {
            const auto track = track_of(input);
            parts.push_back({input.name, std::move(*track)});
            input.tracks.erase(track);
        }
        sums.push_back(merged(std::move(parts), placing, tables));
    };
    for (const std::string& event : events) {
        if (std::ranges::all_of(
                inputs, [&](NamedTracks& input) { return find_track(input, event) != input.tracks.end(); })) {
            add_sum([&](NamedTracks& input) { return find_track(input, event); });
        }
    }
    if (sums.empty()) {
        add_sum([](NamedTracks& input) { return input.tracks.begin(); });
    }
    for (const NamedTracks& input : inputs) {
        for (const Profile& track : input.tracks) {
            sums.front().info.warn(
                fmt::format("Left out {}, which not every input has.", printable(track.info.event)));
        }
    }
    align(sums);
    return sums;
}

void CombinedTracks::add(Tracks tracks) {
    for (const Profile& track : tracks) {
        const auto sum =
            std::ranges::find(sums_, track.info.event, [](const auto& entry) { return entry.first; });
        combine(sum != sums_.end() ? sum->second : sums_.emplace_back(track.info.event, std::nullopt).second,
                track);
    }
}

std::vector<Profile> CombinedTracks::take() {
    std::vector<Profile> tracks;
    for (auto& [event, sum] : std::exchange(sums_, {})) {
        if (sum) {
            tracks.push_back(tracks.empty() ? std::move(*sum) : copied_to(tracks.front(), *sum));
        }
    }
    align(tracks);
    return tracks;
}

bool has_weight(Tracks tracks) {
    return std::ranges::any_of(tracks, [](const Profile& track) { return track.total() > 0; });
}

bool may_hide_survivors(const Profile& track) {
    const auto allocated = std::ranges::find(track.metrics(), "alloc_space", &Metric::name);
    if (allocated == track.metrics().end() || !contains(track.metrics()[0].name, "inuse_")) {
        return false;
    }
    const size_t metric = allocated - track.metrics().begin();
    uint64_t unsampled = 0;
    for (size_t index = 0; index < track.samples().size(); ++index) {
        const StackId stack = track.samples()[index].stack;
        if (stack != empty_stack && track.name(track.stacks()[stack].frame) == unsampled_frame_name) {
            unsampled += track.values(index)[metric];
        }
    }
    return unsampled > track.total(metric) / 10;
}

bool shows_no_leak(const Profile& track) {
    return track.total() == 0 && !track.samples().empty() && contains(track.metrics()[0].name, "inuse_") &&
           !may_hide_survivors(track);
}

bool has_result(Tracks tracks) {
    return has_weight(tracks) || std::ranges::any_of(tracks, shows_no_leak);
}

}  // namespace perf_java

#pragma once

#include <deque>

#include "profile/profile.h"

namespace perf_java {

/// All that one input holds: a track for each event, on shared tables and on one clock.
struct Recording : StackTables {
    Recording() = default;
    explicit Recording(Profile only_track) : StackTables{only_track}, info{only_track.info} {
        tracks.push_back(std::move(only_track));
    }

    /// `event` is empty if the input does not name it.
    Profile& add_track(const std::string& event, std::vector<Metric> metrics, Detail detail);
    /// Gives that track the rest of `info`, so that it can stand alone.
    Profile& completed(size_t track);
    /// Adds a warning if other tracks have samples.
    void warn_of_all_but(size_t track);

    /// Its event, rate, cut stacks, unnamed frames and JVMs are not used: each track has its own.
    ProfileInfo info;
    std::deque<Profile> tracks;
};

/// Every track that has samples, and those of our own events, where none is news too. The first has samples
/// if any has.
std::vector<Profile> all_tracks(Recording recording);

/// Whether `-e wanted` can mean the track of this event.
bool is_chosen_by(std::string_view wanted, std::string_view event);

/// The track of the `wanted` event if that was recorded and never happened, as with locks that nobody waited
/// for. Never that of a timer, which gives no samples only if the program did not run.
std::optional<size_t> quiet_track(const Recording& recording, std::string_view wanted);

/// The track of the `wanted` event or, if that is empty, the first that has samples. Throws, naming the
/// input, if only other events have any.
Profile choose_track(Recording recording, std::string_view wanted, std::string_view input_name);

}  // namespace perf_java

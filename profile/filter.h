#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "profile/clock_time.h"
#include "profile/spelling.h"

namespace perf_java {

/// Which samples to keep, and how to show them. The lists hold regular expressions (see Pattern).
struct Filter {
    /// Keeps the stacks that have a frame that matches any of these, and none that matches `exclude`.
    std::vector<std::string> include;
    std::vector<std::string> exclude;
    /// Each matches a thread's name or, if it is a number, equals its id.
    std::vector<std::string> threads;
    /// Keeps [from, to), counted from the recording's start.
    std::optional<std::chrono::nanoseconds> from;
    std::optional<std::chrono::nanoseconds> to;
    /// Each takes the place of one of those.
    std::optional<ClockTime> from_clock;
    std::optional<ClockTime> to_clock;
    /// Drops the samples of threads that have no work.
    bool drops_idle = false;
    /// Removes the frames that match from the stacks that are kept. If all do, the leaf stays, and so
    /// does the method whose calls a sample counts.
    std::vector<std::string> fold;
    /// The names that the expressions see. With a map's options, only the inlined frames of that map stay.
    Spelling spelling;
    /// Threads whose names differ only in their last number become one.
    bool group_threads = false;
    /// The metric to make the first, which views show.
    std::string metric;

    bool has_range() const { return from || to || from_clock || to_clock; }
    Detail detail() const { return has_range() ? Detail::times : Detail::totals; }
};

/// Throws UsageError for a bad expression or range, so that it is known before long work.
void check_filter(const Filter& filter);

/// The samples that pass, on the same tables, or nothing if the filter would change nothing. A range of time
/// keeps its share of each wait. Throws, naming the flag, if no sample would be left.
std::optional<Profile> filtered(const Profile& profile, const Filter& filter);

/// A warning if a clock time of the filter lies well outside the recording, as one in another zone does.
/// Otherwise empty.
std::string doubt_about_range(const Filter& filter, const ProfileInfo& info);

/// A warning if the filter weighs one of the tracks by a metric that does not add up along a stack. Otherwise
/// empty.
std::string doubt_about_metric(const Filter& filter, Tracks tracks);

/// The same as `filtered` for each track. Some may be left empty. `metric` is for those that have it, which
/// come first.
std::optional<std::vector<Profile>> filtered_tracks(Tracks tracks, const Filter& filter);

}  // namespace perf_java

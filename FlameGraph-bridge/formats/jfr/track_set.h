#pragma once

#include <map>
#include <set>

#include "formats/options.h"
#include "profile/recording.h"

namespace perf_java::jfr {

/// A track while a file is read. Which of its metrics the file can give is known only at the end.
struct OpenTrack {
    Profile profile;
    /// A bit for each metric that some event lacked.
    uint64_t unknown_metrics = 0;
    /// The JVM samples only a few threads in each period, so the second metric, which has the periods, does
    /// not add up to their time. It is kept only to weigh samples of different rates.
    bool has_rough_time = false;
    /// The rates that its chunks were sampled at.
    std::set<double> frequencies_hz;
    /// How many chunks list old objects. Each lists all that are alive then.
    uint64_t lists = 0;
    /// What JFR left out, such as "waits under 20 ms".
    std::set<std::string> gaps;
};

/// Gathers the tracks of all chunks, and makes a Recording of them.
class TrackSet {
public:
    explicit TrackSet(const ReadOptions& options) : options_{options} {}

    StackTables& tables() { return recording_; }
    ProfileInfo& info() { return recording_.info; }
    bool keeps_lines() const { return options_.needs_lines; }
    bool keeps_times() const { return options_.detail != Detail::totals; }

    /// Adds it if it is new. Of tracks with the same `rank`, the first to be added comes first.
    OpenTrack& track(const std::string& event, const std::vector<Metric>& metrics, int rank);
    /// Whether an output may show it. It is not if another is asked for, or will come before it.
    bool is_needed(const OpenTrack& track) const;
    /// A virtual thread of a large pool becomes that pool, unless each thread is needed.
    ThreadId intern(int32_t pid, int64_t tid, std::string_view name, bool is_virtual);
    /// Widens the recording to hold this span, in nanoseconds since 1970.
    void cover(int64_t start, int64_t end) {
        start_ = std::min(start_, start);
        end_ = std::max(end_, end);
    }
    size_t kept_samples() const;

    Recording finish();

private:
    struct Entry {
        int rank = 0;
        OpenTrack track;
    };

    void warn_of_gaps(std::span<Entry* const> entries);

    const ReadOptions& options_;
    Recording recording_;
    std::deque<Entry> entries_;
    std::map<std::pair<int32_t, std::string>, size_t> pool_sizes_;
    int64_t start_ = INT64_MAX;
    int64_t end_ = 0;
};

}  // namespace perf_java::jfr

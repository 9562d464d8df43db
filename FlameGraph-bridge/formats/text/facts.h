#pragma once

#include "formats/options.h"
#include "formats/text/summary.h"
#include "formats/text/table.h"

/// The findings that several views share, and their text.
namespace perf_java::views {

RecordingFacts recording_facts(Tracks tracks);
TrackFacts track_facts(const Profile& profile);
/// What is wrong with the data. `shown` is the track that a view leads with.
std::vector<std::string> data_warnings(Tracks tracks, const Profile& shown);

/// `part` is of the profile's first metric.
Share share_of(const Profile& profile, uint64_t part, uint64_t whole);
inline Share share_of(const Profile& profile, uint64_t part) {
    return share_of(profile, part, profile.total());
}
ThreadName thread_name(const Profile& profile, ThreadId thread);
/// When the whole recording began, even if a range has cut its start off.
std::optional<std::chrono::nanoseconds> whole_start_since_epoch(const ProfileInfo& info,
                                                                const ViewOptions& options);
Began began_at(std::chrono::nanoseconds time, const ProfileInfo& info, const ViewOptions& options);

inline std::optional<std::string> unless_empty(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional{std::string{text}};
}
template <typename Number>
std::optional<Number> unless_zero(Number number) {
    return number == Number{} ? std::nullopt : std::optional{number};
}

/// What `describe` makes of the first of `all`: as many as --limit says, or else `usual`.
template <typename All, typename Describe>
auto first_rows(const All& all, std::optional<int> limit, int usual, Describe describe) {
    const size_t shown = rows_to_show(all.size(), limit, usual);
    Rows<decltype(describe(all.front()))> rows{.omitted = all.size() - shown};
    for (const auto& one : std::span{all}.first(shown)) {
        rows.shown.push_back(describe(one));
    }
    return rows;
}

/// The cells of tables.
std::string percent_cell(double percent);
std::string amount_cell(const Share& share, const Metric& metric);
std::string tid_cell(const ThreadName& thread);
std::string clock_cell(const Began& began);
std::string offset_cell(const Began& began);
/// ". The recording began ...", or nothing.
std::string beginning_text(std::optional<std::chrono::nanoseconds> start_since_epoch);

}  // namespace perf_java::views

#pragma once

#include <variant>

#include "formats/text/facts.h"
#include "profile/totals.h"

/// Each view is a function that finds and a `text_of` what it found. The JSON is of the same findings.
namespace perf_java::views {

struct Report {
    std::string_view view;
    std::optional<std::string> title;
    RecordingFacts recording;
    std::variant<Summary, HotView, TreeView, CallersView, ThreadsView, LinesView, SitesView, WaitsView,
                 CallsView>
        findings;
    /// With those that text leaves to stderr.
    std::vector<std::string> warnings;
};

/// The view that the options name. Throws if the tracks cannot give it.
Report report_of(Tracks tracks, const WriteOptions& options);

Summary summary_view(Tracks tracks, const WriteOptions& options);
/// In a summary these two are short.
HotView hot_view(const Profile& profile, const WriteOptions& options);
ThreadsView threads_view(const Profile& profile, const WriteOptions& options);
/// Of the track that has every kind of wait or, failing that, of all that have one kind each.
WaitsView waits_view(Tracks tracks, const WriteOptions& options);
TreeView tree_view(const Profile& profile, const WriteOptions& options);
CallersView callers_view(const Profile& profile, const WriteOptions& options);
LinesView lines_view(const Profile& profile, const WriteOptions& options);
SitesView sites_view(const Profile& profile, const WriteOptions& options);
bool has_allocation_sites(const Profile& profile);

std::string text_of(const Summary& summary);
std::string text_of(const HotView& view);
std::string text_of(const ThreadsView& view);
std::string text_of(const WaitsView& view);
std::string text_of(const TreeView& view);
std::string text_of(const CallersView& view);
std::string text_of(const LinesView& view);
std::string text_of(const SitesView& view);

TextTable methods_table(std::span<const MethodRow> methods, const Metric& metric);
TextTable threads_table(std::span<const ThreadRow> threads, const Metric& metric);
/// The line above a table of self and total, where they count calls. Otherwise empty.
std::string calls_note(const TrackFacts& track);

/// Those of `method_totals` that --method matches, or all if that is empty. Throws if it matches none.
std::vector<MethodTotal> matching_methods(const Profile& profile, const std::string& expression);

}  // namespace perf_java::views

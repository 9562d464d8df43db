#pragma once

#include "formats/text/findings.h"

/// The findings of the summary, by the rules of `findings.h`.
namespace perf_java::views {

struct Process {
    int32_t pid = -1;
    std::string command;
    std::optional<std::string> jvm;
};

/// Of the range that the filters leave. What is unset is not known.
struct RecordingFacts {
    std::optional<std::string> command;
    std::optional<std::string> jvm;
    std::optional<std::string> host;
    std::optional<std::chrono::nanoseconds> start_epoch_ns;
    std::optional<std::chrono::nanoseconds> duration_ns;
    /// Empty unless there are several.
    std::vector<Process> processes;
    /// These three are of the whole input.
    uint64_t lost_samples = 0;
    uint64_t cut_stacks = 0;
    uint64_t unnamed_frames = 0;
};

struct Activity {
    std::string name;
    Share weight;
};

struct CallSiteRow {
    /// As in CallSite. A stack without a site has its thread's name in brackets.
    std::string call_site;
    std::optional<std::string> what;
    /// The heaviest.
    std::optional<std::string> from;
    bool has_other_callers = false;
    Share weight;
};

struct SurvivorRow {
    std::string call_site;
    std::optional<std::string> what;
    BytesByAge live_bytes_by_age{};
};

struct PinnedPlace {
    /// The program's own innermost frames. Empty for the JDK's own work.
    std::vector<std::string> frames;
    Share weight;
};

struct Pinning {
    Amount total;
    std::vector<PinnedPlace> places;
};

struct InlinedCode {
    std::string holder;
    /// The methods that it may be, as the mark lists them.
    std::string candidates;
    Share weight;
};

/// A table that tells nothing about the event is empty.
struct TrackSummary {
    TrackFacts track;
    std::vector<Activity> activities;
    /// Without idle time. Where the event has running time too, without that.
    Rows<CallSiteRow> call_sites;
    Rows<SurvivorRow> survivors;
    std::optional<std::chrono::nanoseconds> age_span_ns;
    /// The leaves, which are one or the other.
    Rows<MethodRow> methods;
    Rows<MethodRow> classes;
    std::optional<CountedCalls> counted_calls;
    Rows<ThreadRow> threads;
    /// The event has all waits, so the shares of threads and of call sites leave the idle ones out.
    bool leaves_out_idle = false;
    /// The event has what is still in use, and that is nothing.
    bool shows_no_leak = false;
    std::optional<Pinning> pinned;
    std::vector<InlinedCode> inlined_code;
};

struct OverviewRow {
    std::string method;
    Share weight;
    /// What most of the weight is: as in CallSite, with the library's method that the method called into.
    std::optional<std::string> what;
    std::optional<std::string> library_site;
    std::optional<std::string> from;
    bool has_others = false;
    /// For timed calls.
    std::optional<uint64_t> mean_ns;
    std::optional<uint64_t> longest_ns;
};

struct TrackOverview {
    std::string event;
    Metric metric;
    /// What the shares are of.
    Amount total;
    std::vector<OverviewRow> methods;
};

struct Summary {
    RecordingFacts recording;
    /// Empty for one track.
    std::vector<TrackOverview> overview;
    std::vector<TrackSummary> tracks;
    /// Those that the text has.
    std::vector<std::string> warnings;
};

}  // namespace perf_java::views

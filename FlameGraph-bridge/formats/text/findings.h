#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile_info.h"

/// What the views find, before it is written as text or as JSON. The members that `json.cpp` lists must keep
/// their names, which are those of the JSON. Texts are whole, and may hold any bytes.
namespace perf_java::views {

/// In the unit of its metric.
struct Amount {
    uint64_t value = 0;
    /// As in Metric.
    int decimals = 0;
};

struct Share {
    Amount amount;
    double percent = 0;
};

/// The first rows of a table, as --limit has it.
template <typename Row>
struct Rows {
    std::vector<Row> shown;
    uint64_t omitted = 0;
};

struct MetricTotal {
    std::string metric;
    std::string unit;
    Amount amount;
};

struct TrackFacts {
    std::string event;
    std::optional<double> frequency_hz;
    /// What the shares are of.
    Metric metric;
    Amount total;
    /// Of every metric that can be added up.
    std::vector<MetricTotal> totals;
    bool has_samples = false;
    bool is_weighed_by_calls = false;
};

struct MethodRow {
    std::string name;
    Share self;
    Share total;
};

struct LineRow {
    /// With its descriptor.
    std::string method;
    std::optional<std::string> file;
    std::optional<uint32_t> line;
    Share self;
    Share total;
};

struct ThreadName {
    std::string name;
    /// The kernel's id or, for a virtual thread, Java's.
    std::optional<int64_t> tid;
    bool is_virtual = false;
};

struct ThreadRow {
    ThreadName thread;
    Share total;
    /// One of the two, by the event.
    std::optional<std::string> hottest_method;
    std::optional<std::string> top_call_site;
};

/// A tree is a list, in which a node follows its parent. So no stack is too deep for a JSON parser.
struct TreeNode {
    uint32_t depth = 0;
    std::string name;
    Share total;
    /// In a tree of callers, the stacks that begin here.
    Share self;
    /// These two count the nodes that --limit omits.
    bool has_siblings = false;
    bool is_last_sibling = false;
};

struct CallersOfMethod {
    MethodRow method;
    Rows<TreeNode> nodes;
};

struct TraceFrame {
    std::string name;
    std::optional<std::string> file;
    std::optional<uint32_t> line;

    auto operator<=>(const TraceFrame&) const = default;
};

/// A stack to which rows refer by its number. The innermost frame is the first.
struct Trace {
    uint64_t number = 0;
    Rows<TraceFrame> frames;
};

/// Live bytes in equal ranges of age, the youngest first. So a steady leak has as much in each, and a bounded
/// cache has only young survivors.
using BytesByAge = std::array<uint64_t, 5>;

struct SiteRow {
    /// The class, or the function that gave native memory.
    TraceFrame allocated;
    uint64_t trace = 0;
    Share weight;
    double running_percent = 0;
    std::optional<uint64_t> live_bytes;
    std::optional<uint64_t> live_objects;
    std::optional<uint64_t> allocated_bytes;
    std::optional<uint64_t> allocated_objects;
    std::optional<BytesByAge> live_bytes_by_age;
};

/// When a single wait or call began.
struct Began {
    /// Since the start of the whole recording.
    std::chrono::nanoseconds at_ns{};
    std::optional<std::chrono::nanoseconds> began_epoch_ns;
};

struct WaitRow {
    std::string event;
    std::chrono::nanoseconds length_ns{};
    /// It reaches outside the recording, so it may be longer.
    bool is_cut = false;
    Began began;
    /// "blocked" or "waiting".
    std::string state;
    ThreadName thread;
    uint64_t stack = 0;
    /// As in CallSite.
    std::optional<std::string> call_site;
    std::optional<std::string> from;
    std::optional<std::string> what;
};

/// The waiting that is in no single wait.
struct UnlistedWaiting {
    double percent = 0;
    std::string mostly_in;
};

struct CallerRow {
    /// Unset for the calls that begin a stack.
    std::optional<std::string> name;
    uint64_t calls = 0;
    double percent = 0;
};

/// What is unset was not measured.
struct CalledMethod {
    std::string name;
    std::optional<uint64_t> calls;
    uint64_t timed_calls = 0;
    std::optional<uint64_t> total_ns;
    std::optional<uint64_t> self_ns;
    std::optional<uint64_t> mean_ns;
    std::optional<uint64_t> p50_ns;
    std::optional<uint64_t> p99_ns;
    std::optional<uint64_t> longest_ns;
    /// Shown only for the first methods, and not in a summary.
    Rows<CallerRow> callers;
};

struct SlowCall {
    std::string method;
    std::chrono::nanoseconds length_ns{};
    bool has_returned = true;
    Began began;
    ThreadName thread;
    /// Unset in a summary.
    std::optional<uint64_t> stack;
};

struct CountedCalls {
    Rows<CalledMethod> methods;
    Rows<SlowCall> slow_calls;
    std::vector<Trace> stacks;
};

struct HotView {
    TrackFacts track;
    Rows<MethodRow> methods;
};

struct TreeView {
    TrackFacts track;
    Rows<TreeNode> nodes;
};

struct CallersView {
    TrackFacts track;
    Rows<CallersOfMethod> methods;
};

struct ThreadsView {
    TrackFacts track;
    Rows<ThreadRow> threads;
};

struct LinesView {
    TrackFacts track;
    Rows<LineRow> lines;
};

struct SitesView {
    TrackFacts track;
    Rows<SiteRow> sites;
    /// What the ranges of age add up to.
    std::optional<std::chrono::nanoseconds> age_span_ns;
    std::vector<Trace> traces;
    /// Recordings are sampled. HPROF's tables, which have no duration, count every object.
    bool is_of_a_recording = false;
};

struct WaitsView {
    std::vector<std::string> events;
    Rows<WaitRow> waits;
    /// Set if waits are omitted.
    std::optional<uint64_t> most_of_a_call_site;
    /// Set if it is over a tenth.
    std::optional<UnlistedWaiting> unlisted;
    std::vector<Trace> stacks;
    /// When the whole recording began.
    std::optional<std::chrono::nanoseconds> start_since_epoch;
};

struct CallsView {
    TrackFacts track;
    CountedCalls calls;
    std::optional<std::chrono::nanoseconds> start_since_epoch;
};

}  // namespace perf_java::views

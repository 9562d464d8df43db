// The names in the JSON of the views. Programs rely on them, so none may go or change its meaning.
#include "formats/json_writer.h"
#include "formats/text/views.h"
#include "formats/writers.h"
#include "profile/units.h"

namespace perf_java::views {

/// With every digit, which a double would not keep.
static void add_json(JsonWriter& json, const Amount& amount) {
    json.text += exact_amount(amount.value, amount.decimals, false);
}

/// `methods` and `omitted_methods`.
template <typename Row>
void add_json_member(JsonWriter& json, std::string_view name, const Rows<Row>& rows) {
    add_json_member(json, name, rows.shown);
    add_json_member(json, fmt::format("omitted_{}", name), rows.omitted);
}

template <typename Part, typename... Parts>
concept OneOf = (std::same_as<Part, Parts> || ...);

/// The members of these stand among those of the struct that holds them.
template <OneOf<TrackFacts, Began, MethodRow, CountedCalls> Part>
void add_json_member(JsonWriter& json, std::string_view /*name*/, const Part& part) {
    add_json_members(json, part);
}

template <typename... Views>
void add_json_member(JsonWriter& json, std::string_view /*name*/, const std::variant<Views...>& findings) {
    std::visit([&](const auto& view) { add_json_members(json, view); }, findings);
}

void for_each_member(const TrackFacts& track, const auto& visit) {
    visit("event", unless_empty(track.event));
    visit("frequency_hz", track.frequency_hz);
    visit("metric", track.metric.name);
    visit("unit", track.metric.unit);
    visit("total", track.total);
    visit("totals", track.totals);
}

void for_each_member(const TrackOverview& track, const auto& visit) {
    visit("event", track.event);
    visit("metric", track.metric.name);
    visit("unit", track.metric.unit);
    visit("total", track.total);
    visit("methods", track.methods);
}

JSON_OF(Share, amount, percent)
JSON_OF(MetricTotal, metric, unit, amount)
JSON_OF(ThreadName, name, tid, is_virtual)
JSON_OF(TraceFrame, name, file, line)
JSON_OF(Trace, number, frames)
JSON_OF(Began, at_ns, began_epoch_ns)

JSON_OF(MethodRow, name, self, total)
JSON_OF(HotView, track, methods)
JSON_OF(TreeNode, depth, name, total, self)
JSON_OF(TreeView, track, nodes)
JSON_OF(CallersOfMethod, method, nodes)
JSON_OF(CallersView, track, methods)
JSON_OF(ThreadRow, thread, total, hottest_method, top_call_site)
JSON_OF(ThreadsView, track, threads)
JSON_OF(LineRow, method, file, line, self, total)
JSON_OF(LinesView, track, lines)
JSON_OF(SiteRow, allocated, trace, weight, running_percent, live_bytes, live_objects, allocated_bytes,
        allocated_objects, live_bytes_by_age)
JSON_OF(SitesView, track, sites, age_span_ns, traces)
JSON_OF(WaitRow, event, length_ns, is_cut, began, state, thread, stack, call_site, from, what)
JSON_OF(UnlistedWaiting, percent, mostly_in)
JSON_OF(WaitsView, events, waits, most_of_a_call_site, unlisted, stacks)
JSON_OF(CallerRow, name, calls, percent)
JSON_OF(CalledMethod, name, calls, timed_calls, total_ns, self_ns, mean_ns, p50_ns, p99_ns, longest_ns,
        callers)
JSON_OF(SlowCall, method, length_ns, has_returned, began, thread, stack)
JSON_OF(CountedCalls, methods, slow_calls, stacks)
JSON_OF(CallsView, track, calls)

JSON_OF(Activity, name, weight)
JSON_OF(CallSiteRow, call_site, what, from, has_other_callers, weight)
JSON_OF(SurvivorRow, call_site, what, live_bytes_by_age)
JSON_OF(PinnedPlace, frames, weight)
JSON_OF(Pinning, total, places)
JSON_OF(InlinedCode, holder, candidates, weight)
JSON_OF(TrackSummary, track, activities, call_sites, survivors, age_span_ns, methods, classes, counted_calls,
        threads, leaves_out_idle, pinned, inlined_code)
JSON_OF(OverviewRow, method, weight, what, library_site, from, has_others, mean_ns, longest_ns)
JSON_OF(Summary, overview, tracks)

JSON_OF(Process, pid, command, jvm)
JSON_OF(RecordingFacts, command, jvm, host, start_epoch_ns, duration_ns, processes, lost_samples, cut_stacks,
        unnamed_frames)
JSON_OF(Report, view, title, recording, findings, warnings)

}  // namespace perf_java::views

void perf_java::write_json(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    JsonWriter json;
    add_json(json, views::report_of(tracks, options));
    file.write(json.text += '\n');
}

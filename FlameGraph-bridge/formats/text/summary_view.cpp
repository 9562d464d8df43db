#include <fmt/core.h>

#include <algorithm>

#include "formats/text/call_site_tables.h"
#include "formats/text/calls_view.h"
#include "formats/text/marked_sections.h"
#include "formats/text/survivor_ages.h"
#include "formats/text/views.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/clock_time.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/tracks.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

Profile without_idle_samples(const Profile& profile) {
    const std::vector<Doing> doings = sample_doings(profile);
    Profile busy = profile.emptied(profile.metrics(), Detail::totals);
    for (size_t index = 0; index < doings.size(); ++index) {
        if (doings[index] != Doing::idle) {
            busy.add(profile.samples()[index], profile.values(index));
        }
    }
    return busy;
}

/// The leaves of waits are all alike, and an allocation is never in a collector's thread. So each kind of
/// event has the tables that tell something.
TrackSummary track_summary(const Profile& profile, const WriteOptions& options) {
    const Event& event = event_named(profile.info.event);
    TrackSummary summary{.track = track_facts(profile), .leaves_out_idle = event.measures_switches()};
    if (profile.samples().empty()) {
        return summary;
    }
    if (profile.threads().size() > 1 && !overlaps_callees(profile, 0)) {
        const std::optional<Profile> busy =
            summary.leaves_out_idle ? std::optional{without_idle_samples(profile)} : std::nullopt;
        if (!busy || busy->total() > 0) {
            summary.threads = threads_view(busy ? *busy : profile, options).threads;
        }
    }
    if (counts_calls(profile)) {
        summary.counted_calls = counted_calls(profile, options.view);
        return summary;
    }
    const bool has_sites = is_shown_by_call_sites(profile);
    // JFR's samples of native methods have only their Java frames, and would all count as Java.
    const bool hides_activity = event.is_only_read && event.weighing == Weighing::period;
    if (has_sites ? event.measures_switches() : !hides_activity) {
        for (const ActivityTotal& activity : activity_totals(profile)) {
            summary.activities.push_back({std::string{activity.name}, share_of(profile, activity.total)});
        }
    }
    summary.shows_no_leak = shows_no_leak(profile);
    // The top methods of CPU time are often all the JDK's.
    if (has_sites || (event.weighing == Weighing::cpu_time && has_application_code(profile))) {
        summary.call_sites = heaviest_call_sites(profile, options.view.limit);
    }
    summary.survivors = survivors_by_call_site(profile, options.view.limit);
    if (!summary.survivors.shown.empty()) {
        summary.age_span_ns = profile.info.age_span;
    }
    if (!has_sites || event.topic) {
        (has_sites ? summary.classes : summary.methods) = hot_view(profile, options).methods;
    }
    summary.pinned = pinning(profile);
    summary.inlined_code = inlined_code_places(profile);
    return summary;
}

std::string activity_section(const TrackSummary& summary) {
    const Metric& metric = summary.track.metric;
    TextTable table{{"share", amount_heading(metric), "<where", ""}};
    for (const auto& [name, weight] : summary.activities) {
        table.add({percent_cell(weight.percent), amount_cell(weight, metric), name,
                   std::string(static_cast<size_t>(weight.percent * 0.4 + 0.01), '#')});
    }
    return summary.activities.empty() ? "" : "\n" + table.text();
}

std::string track_sections(const TrackSummary& summary) {
    const Metric& metric = summary.track.metric;
    if (summary.shows_no_leak) {
        return "\nNothing that was sampled is still in use, so no leak shows.\n";
    }
    // Where there are top methods, they come first.
    const bool ends_with_sites = !summary.methods.shown.empty();
    std::string text = activity_section(summary) + (ends_with_sites ? "" : call_site_section(summary));
    std::vector<SurvivorCells> survivors;
    survivors.reserve(summary.survivors.shown.size());
    for (const SurvivorRow& row : summary.survivors.shown) {
        survivors.push_back({row.live_bytes_by_age, {row.what.value_or(""), row.call_site}});
    }
    text += survivor_section(summary.age_span_ns, {"<what", "call site"}, survivors);
    if (summary.counted_calls) {
        text += calls_sections(*summary.counted_calls, metric);
    }
    if (!summary.methods.shown.empty()) {
        text += "\nTop methods\n" + methods_table(summary.methods.shown, metric).text();
    }
    if (!summary.classes.shown.empty()) {
        text += "\nTop classes\n" + methods_table(summary.classes.shown, metric).text();
    }
    if (!summary.threads.shown.empty()) {
        text += fmt::format("\nTop threads{}\n{}", summary.leaves_out_idle ? ", without their idle time" : "",
                            threads_table(summary.threads.shown, metric).text());
    }
    return text + pinned_section(summary) + inlined_code_section(summary) +
           (ends_with_sites ? call_site_section(summary) : "");
}

std::string totals_text(const TrackFacts& track) {
    std::vector<std::string> amounts;
    for (const auto& [name, unit, total] : track.totals) {
        const Metric metric{name, unit, total.decimals};
        const bool name_says_it = name != unit && (unit == "objects" || unit == "events");
        amounts.push_back(
            (name_says_it ? short_amount(total.value, metric) : amount_with_unit(total.value, metric)) +
            (name == unit ? "" : " " + name));
    }
    return join(amounts, ", ");
}

std::string event_text(const TrackFacts& track) {
    return track.event + (track.frequency_hz ? fmt::format(" at {:g} Hz", *track.frequency_hz) : "");
}

std::string fact_line(std::string_view name, const std::optional<std::string>& value) {
    return !value || value->empty() ? "" : fmt::format("{:<10}{}\n", name, printable(trim(*value)));
}

std::string summary_heading(const Summary& summary) {
    const RecordingFacts& facts = summary.recording;
    const TrackFacts& first = summary.tracks.front().track;
    const bool is_alone = summary.tracks.size() == 1;
    std::string duration;
    if (facts.duration_ns) {
        duration = short_amount(facts.duration_ns->count(), {"", "nanoseconds"}) +
                   (facts.start_epoch_ns ? " from " + date_text(*facts.start_epoch_ns) : "");
    }
    std::string text = fact_line("Command", facts.command) + fact_line("JVM", facts.jvm) +
                       fact_line("Host", facts.host) + fact_line("Event", is_alone ? event_text(first) : "") +
                       fact_line("Duration", duration) +
                       fact_line("Total", is_alone ? totals_text(first) : "");
    for (const auto& [pid, command, jvm] : facts.processes) {
        text += fact_line("Process", fmt::format("{} {}{}", pid, command, jvm ? ", " + *jvm : ""));
    }
    return text;
}

}  // namespace

Summary summary_view(Tracks tracks, const WriteOptions& options) {
    Summary summary{.recording = recording_facts(tracks), .warnings = data_warnings(tracks, tracks.front())};
    if (tracks.size() > 1) {
        summary.overview = call_site_overview(tracks);
    }
    for (const Profile& track : tracks) {
        summary.tracks.push_back(track_summary(track, options));
    }
    return summary;
}

std::string text_of(const Summary& summary) {
    const bool has_several = summary.tracks.size() > 1;
    std::string text = summary_heading(summary) + (has_several ? "\n" + overview_text(summary.overview) : "");
    for (const TrackSummary& one : summary.tracks) {
        if (has_several) {
            text += fmt::format("\n== {}: {}\n", printable(event_text(one.track)),
                                one.track.has_samples ? printable(totals_text(one.track)) : "no samples");
        }
        text += track_sections(one);
    }
    text += summary.warnings.empty() ? "" : "\nWarnings\n";
    for (const std::string& line : summary.warnings) {
        text += fmt::format("- {}\n", printable(line));
    }
    return text;
}

}  // namespace perf_java::views

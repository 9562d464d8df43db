#include <fmt/core.h>

#include <algorithm>

#include "formats/text/call_site_tables.h"
#include "formats/text/calls_view.h"
#include "formats/text/marked_sections.h"
#include "formats/text/survivor_ages.h"
#include "formats/text/table.h"
#include "formats/text/views.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/clock_time.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/units.h"

namespace perf_java {
namespace {

std::string activity_table(const Profile& profile) {
    const Metric& metric = profile.metrics()[0];
    TextTable table{{"share", amount_heading(metric), "<where", ""}};
    for (const ActivityTotal& activity : activity_totals(profile)) {
        const auto bar_length = static_cast<size_t>(percent_of(activity.total, profile.total()) * 0.4 + 0.01);
        table.add({share_text(activity.total, profile.total()), short_amount(activity.total, metric),
                   std::string{activity.name}, std::string(bar_length, '#')});
    }
    return table.text();
}

std::string totals_text(const Profile& profile) {
    std::vector<std::string> amounts;
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        if (overlaps_callees(profile, index)) {
            continue;
        }
        const Metric& metric = profile.metrics()[index];
        const uint64_t total = profile.total(index);
        const bool name_says_it =
            metric.name != metric.unit && (metric.unit == "objects" || metric.unit == "events");
        amounts.push_back((name_says_it ? short_amount(total, metric) : amount_with_unit(total, metric)) +
                          (metric.name == metric.unit ? "" : " " + metric.name));
    }
    return join(amounts, ", ");
}

std::string event_text(const ProfileInfo& info) {
    return info.event + (info.frequency_hz > 0 ? fmt::format(" at {:g} Hz", info.frequency_hz) : "");
}

std::string fact_line(std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format("{:<10}{}\n", name, printable(trim(value)));
}

std::string summary_heading(Tracks tracks) {
    const ProfileInfo& info = tracks.front().info;
    const bool is_alone = tracks.size() == 1;
    std::string duration =
        info.duration.count() > 0 ? short_amount(info.duration.count(), {"", "nanoseconds"}) : "";
    if (!duration.empty() && info.start_since_epoch.count() != 0) {
        duration += " from " + date_text(info.start_since_epoch);
    }
    std::string text = fact_line("Command", info.command) + fact_line("JVM", info.jvm) +
                       fact_line("Host", info.host) + fact_line("Event", is_alone ? event_text(info) : "") +
                       fact_line("Duration", duration) +
                       fact_line("Total", is_alone ? totals_text(tracks.front()) : "");
    for (const RecordedJvm& jvm : std::span{info.jvms}.first(info.jvms.size() > 1 ? info.jvms.size() : 0)) {
        text += fact_line("Process", fmt::format("{} {}{}", jvm.pid, jvm.command,
                                                 jvm.release.empty() ? "" : ", " + jvm.release));
    }
    return text;
}

std::string data_warnings(Tracks tracks) {
    const Profile& first = tracks.front();
    std::vector<std::string> lines = first.info.warnings;
    uint64_t cut = 0;
    uint64_t unnamed = 0;
    for (const Profile& track : tracks) {
        cut += track.info.cut_stacks;
        unnamed += track.info.unnamed_frames;
    }
    if (first.info.lost_samples + cut + unnamed > 0) {
        lines.push_back(
            fmt::format("In the whole input, lost samples: {}; cut stacks: {}; frames without a name: {}.",
                        with_commas(first.info.lost_samples), with_commas(cut), with_commas(unnamed)));
    }
    if (std::ranges::all_of(first.frames(),
                            [](const Frame& frame) { return frame.kind == FrameKind::label; })) {
        lines.emplace_back(
            "The input does not say which frames are Java. To keep that in folded text, write it with "
            "--annotate.");
    }
    constexpr uint64_t enough_samples = 100;
    if (first.metrics()[0] == Metric{"samples", "samples"} && first.total() < enough_samples) {
        lines.emplace_back("With so few samples, the shares are rough.");
    }
    std::string text;
    for (const std::string& line : lines) {
        text += fmt::format("- {}\n", printable(line));
    }
    return text.empty() ? "" : "\nWarnings\n" + text;
}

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
std::string track_tables(const Profile& profile, const WriteOptions& options) {
    if (counts_calls(profile)) {
        return calls_sections(profile, options) +
               (profile.threads().size() > 1 && !overlaps_callees(profile, 0)
                    ? "\nTop threads\n" + threads_view(profile, options)
                    : "");
    }
    const Event& event = event_named(profile.info.event);
    const bool has_sites = is_shown_by_call_sites(profile);
    std::string text = has_sites && !event.measures_switches() ? "" : "\n" + activity_table(profile);
    text += has_sites ? call_site_section(profile, options.view.limit) : "";
    text += survivors_by_call_site(profile, options.view.limit);
    if (!has_sites || event.topic) {
        text += (has_sites ? "\nTop classes\n" : "\nTop methods\n") + hot_view(profile, options);
    }
    if (profile.threads().size() > 1 && !event.measures_switches()) {
        text += "\nTop threads\n" + threads_view(profile, options);
    } else if (profile.threads().size() > 1) {
        const Profile busy = without_idle_samples(profile);
        text +=
            busy.total() == 0 ? "" : "\nTop threads, without their idle time\n" + threads_view(busy, options);
    }
    return text + pinned_section(profile) + inlined_code_section(profile);
}

}  // namespace

std::string summary_view(Tracks tracks, const WriteOptions& options) {
    std::string text = summary_heading(tracks);
    if (tracks.size() == 1) {
        return text + track_tables(tracks.front(), options) + data_warnings(tracks);
    }
    text += "\n" + call_site_overview(tracks);
    for (const Profile& track : tracks) {
        text += fmt::format("\n== {}: {}\n", printable(event_text(track.info)),
                            track.samples().empty() ? "no samples" : printable(totals_text(track)));
        text += track.samples().empty() ? "" : track_tables(track, options);
    }
    return text + data_warnings(tracks);
}

}  // namespace perf_java

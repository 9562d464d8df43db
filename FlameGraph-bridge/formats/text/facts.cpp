#include "formats/text/facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/clock_time.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java::views {

RecordingFacts recording_facts(Tracks tracks) {
    const ProfileInfo& info = tracks.front().info;
    RecordingFacts facts{.command = unless_empty(info.command),
                         .jvm = unless_empty(info.jvm),
                         .host = unless_empty(info.host),
                         .start_epoch_ns = unless_zero(info.start_since_epoch),
                         .duration_ns = unless_zero(std::max(info.duration, {})),
                         .lost_samples = info.lost_samples};
    for (const RecordedJvm& jvm : std::span{info.jvms}.first(info.jvms.size() > 1 ? info.jvms.size() : 0)) {
        facts.processes.push_back({jvm.pid, jvm.command, unless_empty(jvm.release)});
    }
    for (const Profile& track : tracks) {
        facts.cut_stacks += track.info.cut_stacks;
        facts.unnamed_frames += track.info.unnamed_frames;
    }
    return facts;
}

TrackFacts track_facts(const Profile& profile) {
    TrackFacts facts{.event = profile.info.event,
                     .frequency_hz = unless_zero(profile.info.frequency_hz),
                     .metric = profile.metrics()[0],
                     .total = {profile.total(), profile.metrics()[0].decimals},
                     .has_samples = !profile.samples().empty(),
                     .is_weighed_by_calls = is_weighed_by_calls(profile)};
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        if (const Metric& metric = profile.metrics()[index]; !overlaps_callees(profile, index)) {
            facts.totals.push_back({metric.name, metric.unit, {profile.total(index), metric.decimals}});
        }
    }
    return facts;
}

std::vector<std::string> data_warnings(Tracks tracks, const Profile& shown) {
    std::vector<std::string> lines = tracks.front().info.warnings;
    if (const RecordingFacts facts = recording_facts(tracks);
        facts.lost_samples + facts.cut_stacks + facts.unnamed_frames > 0) {
        lines.push_back(
            fmt::format("In the whole input, lost samples: {}; cut stacks: {}; frames without a name: {}.",
                        with_commas(facts.lost_samples), with_commas(facts.cut_stacks),
                        with_commas(facts.unnamed_frames)));
    }
    if (std::ranges::all_of(shown.frames(),
                            [](const Frame& frame) { return frame.kind == FrameKind::label; })) {
        lines.emplace_back(
            "The input does not say which frames are Java. To keep that in folded text, write it with "
            "--annotate.");
    }
    constexpr uint64_t enough_samples = 100;
    if (shown.metrics()[0] == Metric{"samples", "samples"} && shown.total() < enough_samples) {
        lines.emplace_back("With so few samples, the shares are rough.");
    }
    return lines;
}

Share share_of(const Profile& profile, uint64_t part, uint64_t whole) {
    return {{part, profile.metrics()[0].decimals}, percent_of(part, whole)};
}

ThreadName thread_name(const Profile& profile, ThreadId thread) {
    const Thread& known = profile.threads()[thread];
    return {thread_label(profile, thread), known.tid < 0 ? std::nullopt : std::optional{known.tid},
            known.is_virtual};
}

std::optional<std::chrono::nanoseconds> whole_start_since_epoch(const ProfileInfo& info,
                                                                const ViewOptions& options) {
    return began_at(options.whole_start.value_or(info.start), info, options).began_epoch_ns;
}

Began began_at(std::chrono::nanoseconds time, const ProfileInfo& info, const ViewOptions& options) {
    return {time - options.whole_start.value_or(info.start),
            info.start_since_epoch.count() == 0
                ? std::nullopt
                : std::optional{info.start_since_epoch + (time - info.start)}};
}

std::string percent_cell(double percent) {
    return fmt::format("{:.1f}%", percent);
}

std::string amount_cell(const Share& share, const Metric& metric) {
    return short_amount(share.amount.value, metric);
}

std::string tid_cell(const ThreadName& thread) {
    return thread_id_text({.tid = thread.tid.value_or(-1), .is_virtual = thread.is_virtual});
}

std::string clock_cell(const Began& began) {
    return began.began_epoch_ns ? time_of_day_text(*began.began_epoch_ns) : "-";
}

std::string offset_cell(const Began& began) {
    return fmt::format("{:.3f}", in_seconds(began.at_ns));
}

std::string beginning_text(std::optional<std::chrono::nanoseconds> start_since_epoch) {
    return start_since_epoch ? ". The recording began " + date_text(*start_since_epoch) : "";
}

}  // namespace perf_java::views

#include "formats/pprof/fields.h"

#include <fmt/core.h>

#include <cmath>

#include "os/text.h"

namespace perf_java::pprof {
namespace {

constexpr std::string_view comment_prefix = "#perf-java ";
/// In the order of Detail.
constexpr std::array<std::string_view, 3> detail_names{"totals", "order", "times"};

constexpr std::pair<std::string_view, std::string ProfileInfo::*> text_notes[] = {
    {"event", &ProfileInfo::event},
    {"jvm", &ProfileInfo::jvm},
    {"command", &ProfileInfo::command},
    {"host", &ProfileInfo::host},
};
constexpr std::pair<std::string_view, uint64_t ProfileInfo::*> count_notes[] = {
    {"lost_samples", &ProfileInfo::lost_samples},
    {"cut_stacks", &ProfileInfo::cut_stacks},
    {"unnamed_frames", &ProfileInfo::unnamed_frames},
};

/// Removes the first word, and the separator after it.
std::string_view take_word(std::string_view& text, char separator = ' ') {
    const std::string_view word = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    return word;
}

/// Within 146 years of zero, so that two times can be added.
std::chrono::nanoseconds take_time(std::string_view& text) {
    const int64_t time = parse_integer<int64_t>(take_word(text)).value_or(0);
    return std::chrono::nanoseconds{time > INT64_MAX / 2 || time < INT64_MIN / 2 ? 0 : time};
}

std::string metric_note(const Metric& metric) {
    return fmt::format("{} {}|{}", metric.decimals, metric.unit, metric.name);
}

/// The keys that a track can have for itself.
void read_track_note(std::string_view key, std::string_view value, std::vector<Metric>& metrics,
                     ProfileInfo& info) {
    if (key == "metric") {
        const int decimals = std::min<int>(parse_integer<uint8_t>(take_word(value)).value_or(0), 18);
        const std::string unit{take_word(value, '|')};
        metrics.push_back({std::string{value}, unit, decimals});
    } else if (key == "frequency_hz") {
        double rate = 0;
        std::from_chars(value.data(), value.data() + value.size(), rate);
        info.frequency_hz = std::isfinite(rate) && rate > 0 ? rate : 0;
    }
    for (const auto& [name, member] : text_notes) {
        if (key == name) {
            info.*member = value;
        }
    }
    for (const auto& [name, member] : count_notes) {
        if (key == name) {
            info.*member = parse_integer<uint64_t>(value).value_or(0);
        }
    }
}

}  // namespace

std::vector<std::string> notes_as_comments(const Notes& notes) {
    std::vector<std::string> comments;
    const auto add = [&](std::string_view key, const auto& value) {
        comments.push_back(fmt::format("{}{}={}", comment_prefix, key, value));
    };
    const ProfileInfo& info = notes.info;
    add("format", notes.version);
    add("detail", detail_names.at(static_cast<size_t>(notes.detail)));
    add("samples", notes.sample_count);
    for (const Metric& metric : notes.metrics) {
        add("metric", metric_note(metric));
    }
    for (const auto& [key, member] : text_notes) {
        add(key, info.*member);
    }
    for (const auto& [key, member] : count_notes) {
        add(key, info.*member);
    }
    add("frequency_hz", info.frequency_hz);
    add("start", info.start.count());
    if (info.extent != Extent::unknown) {
        add("extent", info.extent == Extent::run ? "run" : "window");
    }
    if (info.age_span.count() > 0) {
        add("age_span", info.age_span.count());
    }
    for (const RecordedJvm& jvm : std::span{info.jvms}.first(info.jvms.size() > 1 ? info.jvms.size() : 0)) {
        add("process", fmt::format("{} {}|{}", jvm.pid, jvm.release, jvm.command));
    }
    for (const std::string& warning : info.warnings) {
        add("warning", warning);
    }
    for (const Marker& marker : info.markers) {
        add("marker", fmt::format("{} {} {}", marker.start.count(), marker.length.count(), marker.label));
    }
    for (size_t number = 1; number <= notes.tracks.size(); ++number) {
        const TrackNotes& track = notes.tracks[number - 1];
        const auto add_own = [&](std::string_view key, const auto& value) {
            add("track", fmt::format("{} {}={}", number, key, value));
        };
        add_own("event", track.info.event);
        add_own("frequency_hz", track.info.frequency_hz);
        add_own("cut_stacks", track.info.cut_stacks);
        add_own("unnamed_frames", track.info.unnamed_frames);
        for (const Metric& metric : track.metrics) {
            add_own("metric", metric_note(metric));
        }
    }
    return comments;
}

void read_comment(std::string_view comment, Notes& notes) {
    if (!comment.starts_with(comment_prefix)) {
        return;
    }
    std::string_view value = comment.substr(comment_prefix.size());
    const std::string_view key = take_word(value, '=');
    ProfileInfo& info = notes.info;
    if (key == "format") {
        notes.version = parse_integer<int>(value).value_or(0);
    } else if (key == "detail") {
        notes.detail = value == "times" ? Detail::times : value == "order" ? Detail::order : Detail::totals;
    } else if (key == "samples") {
        notes.sample_count = parse_integer<uint64_t>(value).value_or(0);
    } else if (key == "track") {
        const size_t number = parse_integer<size_t>(take_word(value)).value_or(0);
        if (number > 0 && number <= max_sample_types) {
            notes.tracks.resize(std::max(notes.tracks.size(), number));
            const std::string_view own_key = take_word(value, '=');
            read_track_note(own_key, value, notes.tracks[number - 1].metrics, notes.tracks[number - 1].info);
        }
    } else if (key == "start") {
        info.start = take_time(value);
    } else if (key == "extent") {
        info.extent = value == "run" ? Extent::run : value == "window" ? Extent::window : Extent::unknown;
    } else if (key == "age_span") {
        info.age_span = take_time(value);
    } else if (key == "process") {
        info.jvms.push_back({.pid = parse_integer<int32_t>(take_word(value)).value_or(-1)});
        info.jvms.back().release = take_word(value, '|');
        info.jvms.back().command = value;
    } else if (key == "warning") {
        info.warnings.emplace_back(value);
    } else if (key == "marker") {
        info.markers.push_back({take_time(value), take_time(value), std::string{value}});
    } else {
        read_track_note(key, value, notes.metrics, info);
    }
}

}  // namespace perf_java::pprof

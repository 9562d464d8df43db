#include "cli/output_flags.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "os/clock.h"
#include "os/error.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/pattern.h"
#include "profile/tracks.h"
#include "record/output_names.h"

namespace perf_java {
namespace {

constexpr std::string_view profile_endings =
    ".html (an interactive page), .svg (a flame graph), .txt, .json, .folded, .jfr, .speedscope.json or "
    ".pb.gz (pprof, which keeps everything)";

/// Sets one of the two.
void parse_moment(const std::optional<std::string>& text, const char* flag,
                  std::optional<std::chrono::nanoseconds>& offset, std::optional<ClockTime>& clock) {
    if (!text) {
        return;
    }
    clock = parse_clock_time(*text);
    offset = clock ? std::nullopt : parse_time(*text);
    if (!clock && !offset) {
        throw UsageError{
            fmt::format("{} cannot take '{}': it needs a time", flag, *text),
            "Give the time since the start of the recording, such as 2.5, 500ms or 3m, or a clock time, "
            "such as 14:03:07.250 or '2026-03-01 14:03:07+01:00'."};
    }
}

bool would_replace(const std::string& first, const std::string& second) {
    struct stat a{};
    struct stat b{};
    return stat(first.c_str(), &a) == 0 && lstat(second.c_str(), &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

FilterFlags::FilterFlags(Flags& flags) {
    flags.under("Filters")
        .add("include", "REGEX", filter_.include, "Keep only the stacks that have a matching frame.")
        .add("exclude", "REGEX", filter_.exclude, "Drop the stacks that have a matching frame.")
        .add("thread", "REGEX|TID", filter_.threads,
             "Keep only the threads with a matching name, or with this id.")
        .add("from", "TIME", from_,
             "Drop what happened before this time. Give the time since the start, such as 2.5, 500ms or 3m, "
             "or a clock time, such as 14:03:07.250.")
        .add("to", "TIME", to_, "Drop what happened at this time or later.")
        .add("no-idle", filter_.drops_idle, "Drop the time in which threads only wait for work.")
        .add("metric", "NAME", filter_.metric,
             "Weigh stacks by another of the event's numbers, such as alloc_objects.");
    flags.under("Frames and threads")
        .add("fold", "REGEX", filter_.fold,
             "Take the matching frames out of their stacks, and keep the rest.")
        .add("raw-names", filter_.spelling.raw,
             "Keep the counters and addresses in the names of generated classes.")
        .add("group-threads", filter_.group_threads,
             "Merge threads whose names differ only in their last number.");
}

void FilterFlags::prepare(const std::optional<MapOptions>& map) {
    filter_.spelling.map = map;
    parse_moment(from_, "--from", filter_.from, filter_.from_clock);
    parse_moment(to_, "--to", filter_.to, filter_.to_clock);
    check_filter(filter_);
}

bool FilterFlags::are_given() const {
    return from_ || to_ || !filter_.include.empty() || !filter_.exclude.empty() || !filter_.threads.empty() ||
           !filter_.fold.empty() || !filter_.metric.empty() || filter_.drops_idle || filter_.spelling.raw ||
           filter_.group_threads;
}

std::optional<std::string> only_event(const std::vector<std::string>& events) {
    if (std::ranges::adjacent_find(events, std::not_equal_to{}) != events.end()) {
        throw UsageError{fmt::format("Here -e takes one event, and was given {}", prose_list(events)),
                         "Run one command for each."};
    }
    return events.empty() ? std::nullopt : std::optional{events.front()};
}

void add_output_flags(Flags& flags, std::vector<std::string>& paths, std::string& format,
                      std::string_view endings) {
    const std::string help = fmt::format(
        "Write to this file, or to stdout for -. May be repeated. The ending chooses the format: {}.",
        endings);
    flags.under("Output")
        .add("output,o", "FILE", paths, help.c_str())
        .add("format", "NAME", format, "Write this format, such as text or svg, whatever the file's ending.");
}

std::vector<Output> checked_outputs(const std::vector<std::string>& paths, const std::string& format) {
    std::vector<Output> outputs;
    for (const std::string& path : paths) {
        outputs.push_back(output_for(path, format));
        check_writable(path);
    }
    return outputs;
}

std::vector<std::pair<Output, Tracks>> files_of(const Output& output, Tracks tracks) {
    if (!pattern_has_event(output.path)) {
        return {{output, tracks}};
    }
    std::vector<std::pair<Output, Tracks>> files;
    for (const Profile& track : tracks) {
        if (has_result({&track, 1})) {
            files.push_back({{expand_event(output.path, track.info.event), output.format}, {&track, 1}});
        }
    }
    return files;
}

void check_inputs_are_kept(const std::vector<std::string>& inputs, const std::vector<Output>& outputs) {
    for (const Output& output : outputs) {
        if (std::ranges::any_of(
                inputs, [&](const std::string& input) { return would_replace(input, output.path); })) {
            throw UsageError{fmt::format("{} is both an input and an output", output.path),
                             "Give -o another name, so that the input is kept."};
        }
        const std::string folder = output.path.substr(0, output.path.rfind('/') + 1) + '.';
        if (std::error_code absent;
            output.path.ends_with(".jfr") && std::ranges::any_of(inputs, [&](const std::string& input) {
                return std::filesystem::equivalent(input, folder, absent);
            })) {
            throw UsageError{fmt::format("{} would be among the inputs next time", output.path),
                             "Write it outside the folder that is read."};
        }
    }
}

OutputFlags::OutputFlags(Flags& flags)
    : filter_flags_{(add_output_flags(flags, paths_, format_, profile_endings), flags)} {
    flags.under("Output")
        .add("json", is_json_, "Write the tables as JSON, on stdout unless -o names a .json file.")
        .add("title", "TEXT", options_.title, "Set the title of a picture or page.");
    flags.under("Frames and threads")
        .add("threads", options_.threads,
             "Keep threads apart, by putting each one's name at the root of its stacks.")
        .add("annotate", options_.annotate,
             "Mark frames as compiled _[j], inlined _[i], interpreted _[0] or kernel _[k].");
    flags.under("Tables, in text and JSON")
        .add("view", "NAME", view_,
             "Show this table: summary (the default), hot (methods), tree (the call tree), callers, threads, "
             "lines (of source), sites (of allocation), waits (the longest) or calls (of -e calls).")
        .add("method", "REGEX", options_.view.method,
             "Narrow hot, callers, lines or calls to the matching methods. Without --view, show their "
             "callers.")
        .add("limit", "ROWS", options_.view.limit, "Show at most this many rows in a table. 0 shows all.")
        .add("min-percent", "N", options_.view.min_percent,
             "Leave out of trees what has a smaller share (default 0.5).");
}

void OutputFlags::prepare(const std::string& default_path, const std::optional<MapOptions>& map) {
    filter_flags_.prepare(map);
    if (!options_.view.method.empty()) {
        const Pattern trial{options_.view.method, "--method"};
        view_ = view_.empty() ? "callers" : view_;
    }
    if (!view_.empty()) {
        options_.view.view = parse_view(view_);
    }
    if (options_.view.limit.value_or(0) < 0 || options_.view.min_percent < 0 ||
        options_.view.min_percent > 100) {
        throw UsageError{"--limit or --min-percent is out of range",
                         "Neither may be negative, and a share is at most 100."};
    }
    choose_outputs(default_path);
}

void OutputFlags::choose_outputs(const std::string& default_path) {
    if (is_json_ && !format_.empty() && format_ != "json") {
        throw UsageError{fmt::format("--json and --format {} ask for two formats", format_),
                         "Give one of them."};
    }
    if (paths_.empty()) {
        paths_ = {view_.empty() && format_.empty() && !is_json_ ? default_path : "-"};
    }
    for (const std::string& path : paths_) {
        // Unlike --format, --json leaves alone a file whose ending names a format.
        const bool takes_json = is_json_ && (is_stream_path(path) || failure_of([&] { output_for(path); }));
        outputs_.push_back(checked_outputs({path}, takes_json ? "json" : format_).front());
    }
    // A view that was asked for must show up somewhere.
    const Output view = output_for("-", is_json_ ? "json" : "text");
    if (is_json_ ? std::ranges::count(outputs_, view.format, &Output::format) == 0
                 : !view_.empty() && std::ranges::none_of(outputs_, &Output::is_view)) {
        if (std::ranges::count(paths_, "-") > 0) {
            throw UsageError{"--view is for text and JSON, and stdout has another format",
                             "Add -o FILE.txt, or drop --view."};
        }
        outputs_.push_back(view);
    }
}

Detail OutputFlags::detail() const {
    Detail detail = options_.view.view == View::waits ? Detail::times : filter().detail();
    for (const Output& output : outputs_) {
        detail = std::max(detail, output.format->detail);
    }
    return detail;
}

bool OutputFlags::are_plain_stacks() const {
    return std::ranges::all_of(outputs_, [](const Output& output) {
        return output.format->write_tracks == nullptr && output.format->detail == Detail::totals;
    });
}

Placing OutputFlags::placing() const {
    const bool prints_times = options_.view.view == View::waits || options_.view.view == View::calls;
    return filter().from_clock || filter().to_clock || prints_times ? Placing::by_date : Placing::in_a_row;
}

void OutputFlags::require_room_for(const std::vector<std::string>& events) const {
    // The last three name the event that they are for.
    const View view = options_.view.view;
    const bool text_fits =
        view == View::summary || view == View::waits || view == View::sites || view == View::calls;
    if (events.size() > 1 && std::ranges::none_of(outputs_, [&](const Output& output) {
            return (output.is_view() ? text_fits : output.format->write_tracks != nullptr) ||
                   pattern_has_event(output.path);
        })) {
        throw UsageError{
            fmt::format("{} holds one event, and the recording has {}",
                        outputs_.front().is_view() ? "That view" : outputs_.front().path, prose_list(events)),
            "Put %e in its name, for a file of each event, or add -o FILE.pb.gz or -o FILE.html."};
    }
}

WriteOptions OutputFlags::write_options(Tracks whole) const {
    WriteOptions options = options_;
    options.view.whole_start = whole.front().info.start;
    options.view.doubts = doubts_about(whole);
    return options;
}

std::vector<std::string> OutputFlags::doubts_about(Tracks whole) const {
    // In the table of calls a metric is only the order of the rows.
    const bool only_sorts =
        options_.view.view == View::calls && std::ranges::all_of(outputs_, &Output::is_view);
    std::vector<std::string> doubts{doubt_about_range(filter(), whole.front().info),
                                    only_sorts ? "" : doubt_about_metric(filter(), whole)};
    std::erase(doubts, "");
    return doubts;
}

std::optional<std::vector<Profile>> OutputFlags::narrow_and_spell(Tracks tracks) const {
    std::optional<std::vector<Profile>> narrowed = filtered_tracks(tracks, filter());
    std::ranges::for_each(doubts_about(tracks), print_warning);
    spell(tracks.front(), filter().spelling);
    return narrowed;
}

std::vector<std::string> OutputFlags::write(Tracks tracks) const {
    std::ranges::for_each(tracks.front().info.warnings, print_warning);
    const std::optional<std::vector<Profile>> narrowed = narrow_and_spell(tracks);
    std::vector<std::string> paths;
    for (const Output& output : outputs_) {
        for (const auto& [file, own_tracks] : files_of(output, narrowed ? *narrowed : tracks)) {
            write_tracks(own_tracks, file, write_options(tracks));
            paths.push_back(file.path == "-" ? "the standard output" : file.path);
        }
    }
    return paths;
}

}  // namespace perf_java

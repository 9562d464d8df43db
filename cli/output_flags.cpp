#include "cli/output_flags.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "os/clock.h"
#include "os/error.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/pattern.h"

namespace perf_java {
namespace {

std::optional<std::chrono::nanoseconds> parse_offset(const std::optional<std::string>& text,
                                                     const char* flag) {
    if (!text) {
        return std::nullopt;
    }
    if (const auto time = parse_time(*text)) {
        return time;
    }
    throw UsageError{fmt::format("{} cannot take '{}': it needs a time", flag, *text),
                     "Give the time since the start of the recording, such as 2.5, 500ms or 3m."};
}

bool would_replace(const std::string& first, const std::string& second) {
    struct stat a{};
    struct stat b{};
    return stat(first.c_str(), &a) == 0 && lstat(second.c_str(), &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

FilterFlags::FilterFlags(Flags& flags) {
    flags.add("include", "REGEX", filter_.include, "Keep the stacks that have a matching frame.")
        .add("exclude", "REGEX", filter_.exclude, "Drop the stacks that have a matching frame.")
        .add("thread", "REGEX|TID", filter_.threads, "Keep these threads.")
        .add("from", "TIME", from_, "Drop what is earlier, counted from the start: 2.5, 500ms, 3m.")
        .add("to", "TIME", to_, "Drop what is this late or later.")
        .add("metric", "NAME", filter_.metric, "Weigh by this, such as cpu or alloc_objects.")
        .add("raw-names", filter_.spelling.raw,
             "Keep the counters and addresses in generated classes' names.")
        .add("group-threads", filter_.group_threads, "Merge threads that differ in their last number.");
}

void FilterFlags::prepare(const std::optional<MapOptions>& map) {
    filter_.spelling.map = map;
    filter_.from = parse_offset(from_, "--from");
    filter_.to = parse_offset(to_, "--to");
    check_filter(filter_);
}

std::optional<std::string> only_event(const std::vector<std::string>& events) {
    if (std::ranges::adjacent_find(events, std::not_equal_to{}) != events.end()) {
        throw UsageError{fmt::format("-e takes one event, and was given {}", prose_list(events)),
                         "Run one command for each. Recordings of one JVM may run at the same time."};
    }
    return events.empty() ? std::nullopt : std::optional{events.front()};
}

void add_output_flags(Flags& flags, std::vector<std::string>& paths, std::string& format) {
    flags.add("output,o", "FILE", paths, "Write here; - is stdout. The ending gives the format. Repeatable.")
        .add("format", "NAME", format, "The format, whatever the ending.");
}

std::vector<Output> checked_outputs(const std::vector<std::string>& paths, const std::string& format) {
    std::vector<Output> outputs;
    for (const std::string& path : paths) {
        outputs.push_back(output_for(path, format));
        // Never committed, so it leaves nothing. A pipe under /dev must not be opened twice.
        if (!is_stream_path(path)) {
            const OutputFile trial{path};
        }
    }
    return outputs;
}

void check_inputs_are_kept(const std::vector<std::string>& inputs, const std::vector<Output>& outputs) {
    for (const Output& output : outputs) {
        if (std::ranges::any_of(
                inputs, [&](const std::string& input) { return would_replace(input, output.path); })) {
            throw UsageError{fmt::format("{} is both an input and an output", output.path),
                             "Give -o another name, so that the input is kept."};
        }
    }
}

OutputFlags::OutputFlags(Flags& flags) : filter_flags_{(add_output_flags(flags, paths_, format_), flags)} {
    flags.add("threads", options_.threads, "Put each thread's name at the root of its stacks.")
        .add("annotate", options_.annotate, "Mark the kinds: _[j], _[i], _[0] (interpreted), _[k].")
        .add("title", "TEXT", options_.title, "The title of a picture or page.")
        .add("view", "NAME", view_, "For text: summary, hot, tree, callers, threads, lines or sites.")
        .add("method", "REGEX", options_.view.method, "The methods for callers and lines.")
        .add("limit", "ROWS", options_.view.limit, "The most rows in a table; 0 for all.")
        .add("min-percent", "N", options_.view.min_percent, "Trees leave out what is smaller (0.5).");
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
    if (paths_.empty()) {
        paths_ = {view_.empty() && format_.empty() ? default_path : "-"};
    }
    outputs_ = checked_outputs(paths_, format_);
    // A view that was asked for must show up somewhere.
    if (!view_.empty() && std::ranges::none_of(outputs_, &Output::is_text)) {
        if (std::ranges::count(paths_, "-") > 0) {
            throw UsageError{"--view is for text, and stdout has another format",
                             "Add -o FILE.txt, or drop --view."};
        }
        outputs_.emplace_back();
    }
}

Detail OutputFlags::detail() const {
    Detail detail = filter().detail();
    for (const Output& output : outputs_) {
        detail = std::max(detail, output.format->detail);
    }
    return detail;
}

void OutputFlags::write(const Profile& profile) const {
    std::ranges::for_each(profile.info.warnings, print_warning);
    const std::optional<Profile> narrowed = filtered(profile, filter());
    spell(profile, filter().spelling);
    for (const Output& output : outputs_) {
        write_profile(narrowed ? *narrowed : profile, output, options_);
    }
}

}  // namespace perf_java

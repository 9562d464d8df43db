#include <fmt/core.h>

#include "cli/command.h"
#include "cli/heap_diff.h"
#include "cli/output_flags.h"
#include "formats/read_profiles.h"
#include "os/error.h"
#include "os/status.h"

namespace perf_java {
namespace {

NamedProfile read_side(const std::string& path, const ReadOptions& options, const Filter& filter) {
    Profile profile = read_profiles({path}, options);
    for (const std::string& warning : profile.info.warnings) {
        print_warning(warning.starts_with(path + ' ') ? warning : path + ": " + warning);
    }
    try {
        std::optional<Profile> narrowed = filtered(profile, filter);
        return {path, std::move(narrowed ? *narrowed : profile)};
    } catch (const Error& error) {
        throw Error{path + ": " + error.what(), error.fix()};
    }
}

int diff(Arguments arguments) {
    Flags flags{
        "perf-java diff [flags] BEFORE AFTER\n\n"
        "Compares two profiles in any format that `report` reads. Writes .txt, .svg, .html or .folded;\n"
        "by default, tables on stdout.\n\n"
        "Or compares two heap dumps, by class and by holder, or two lists of classes that `heap` wrote as\n"
        "JSON. Writes .txt, .json, .svg or .html."};
    std::vector<std::string> output_paths;
    std::string format;
    DiffOptions options;
    ReadOptions read_options;
    std::vector<std::string> events;
    bool is_absolute = false;
    add_output_flags(flags, output_paths, format);
    flags.add("no-normalize", is_absolute, "Compare amounts, not shares of each profile's total.")
        .add("title", "TEXT", options.title, "The title.")
        .add("limit", "ROWS", options.limit, "The most rows in a table; 0 for all.")
        .add("event,e", "EVENT", events, "Compare this event of the recordings, not the first.");
    FilterFlags filter_flags{flags};
    const std::vector<std::string> paths = parse_flags(flags, arguments);
    if (paths.size() != 2 || options.limit.value_or(0) < 0) {
        throw UsageError{paths.size() != 2 ? "diff needs two files" : "--limit is negative",
                         "Usage: perf-java diff [flags] BEFORE AFTER"};
    }
    if (output_paths.empty()) {
        output_paths = {"-"};
    }
    if (std::ranges::any_of(paths, is_heap_file)) {
        if (!events.empty() || filter_flags.are_given()) {
            throw UsageError{"Events, filters and spellings are for profiles, and these are heaps",
                             "Leave those flags out."};
        }
        return diff_heaps(paths, output_paths, format, options);
    }
    options.normalize = !is_absolute;
    read_options.event = only_event(events).value_or("");
    filter_flags.prepare();
    const std::vector<Output> outputs = checked_outputs(output_paths, format);
    for (const Output& output : outputs) {
        if (output.format->write_diff == nullptr) {
            throw UsageError{fmt::format("The format of {} cannot hold a comparison", output.path),
                             "Write .txt, .svg, .html or .folded."};
        }
    }
    check_inputs_are_kept(paths, outputs);

    const Filter& filter = filter_flags.filter();
    read_options.detail = filter.detail();

    const NamedProfile before = read_side(paths.front(), read_options, filter);
    const NamedProfile after = read_side(paths.back(), read_options, filter);
    check_same_unit(before, after, "compare");
    if (const std::string doubt = doubt_about_metric(filter, {&after.profile, 1});
        !doubt.empty() && !(is_absolute && std::ranges::all_of(outputs, &Output::is_text))) {
        print_warning(doubt);
    }
    spell(before.profile, filter.spelling, &after.profile);
    spell(after.profile, filter.spelling, &before.profile);
    if (is_absolute && after.profile.metrics()[0].unit == "samples" &&
        rates_differ(before.profile.info, after.profile.info)) {
        print_warning(different_rates_warning);
    }
    for (const Output& output : outputs) {
        OutputFile file{output.path};
        output.format->write_diff(before, after, options, file);
        file.commit();
    }
    return 0;
}

const Command diff_command{"diff", "Compare two profiles", diff};

}  // namespace
}  // namespace perf_java

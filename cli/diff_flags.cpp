#include "cli/diff_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "cli/command.h"

namespace perf_java {
namespace {

constexpr const char* diff_usage =
    "Usage: perf-java diff BEFORE AFTER, or perf-java diff --before FILE... --after FILE...";

constexpr const char* diff_help = R"(Usage: perf-java diff [flags] BEFORE AFTER
       perf-java diff [flags] --before FILE... --after FILE...

Examples:
  perf-java diff before.pb.gz after.pb.gz                 # print the methods that changed
  perf-java diff before.pb.gz after.pb.gz -o change.html  # show them in a flame graph
  perf-java diff --before old-*.pb.gz --after new-*.pb.gz --fail-above 10%
  perf-java diff monday.hprof tuesday.hprof               # print what grew in the heap

Compares profiles in any format that `report` reads. It leaves out changes that are within the
noise, which is how much two equal runs can differ. Without -o, it prints tables.

It also compares two heap dumps, by class and by what holds the objects, or two lists of classes
that `heap` wrote as JSON.)";

/// Whether the word is that flag, maybe shortened or with its value.
bool spells_flag(std::string_view word, std::string_view flag) {
    const std::string_view name = word.substr(0, word.find('='));
    return name.size() > 2 && flag.starts_with(name);
}

/// The files that follow --before or --after belong to it, so that a glob can stand there.
void parse_with_sides(Flags& flags, Arguments arguments, DiffRequest& request) {
    const auto names_side = [](const std::string& word) {
        return spells_flag(word, "--before") || spells_flag(word, "--after");
    };
    const auto dashes = std::ranges::find(arguments, "--");
    std::vector<std::string> loose;
    for (auto start = arguments.begin(); start != arguments.end();) {
        auto end = start < dashes ? std::find_if(start + 1, dashes, names_side) : dashes;
        end = end == dashes ? arguments.end() : end;
        const std::vector<std::string> files = parse_flags(flags, {start, end});
        std::vector<std::string>& side = !names_side(*start)              ? loose
                                         : spells_flag(*start, "--after") ? request.after
                                                                          : request.before;
        side.insert(side.end(), files.begin(), files.end());
        start = end;
    }
    if (request.before.empty() && request.after.empty() && loose.size() == 2) {
        request.before = {loose.front()};
        request.after = {loose.back()};
    } else if (request.before.empty() && !request.after.empty() && !loose.empty()) {
        request.before = loose;
    } else if (request.before.empty() || request.after.empty() || !loose.empty()) {
        throw UsageError{"diff needs two files, or the files of each side after --before and --after",
                         diff_usage};
    }
}

/// A run that counted twice would make the runs seem to agree.
void check_runs_differ(const std::vector<std::string>& paths) {
    std::set<std::filesystem::path> seen;
    for (const std::string& path : paths) {
        std::error_code failure;
        const std::filesystem::path real = std::filesystem::canonical(path, failure);
        if (!seen.insert(failure ? std::filesystem::path{path} : real).second) {
            throw UsageError{fmt::format("{} is twice on one side", path), "Give each run once."};
        }
    }
}

double parse_percent(std::string_view text, std::string_view flag) {
    const std::string_view digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
    const char* const last = digits.data() + digits.size();
    double percent = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, percent, std::chars_format::fixed);
    if (error != std::errc{} || end != last || std::signbit(percent) || !(percent <= 1e9)) {
        throw UsageError{fmt::format("{} cannot take '{}'", flag, text),
                         "Give a percentage of 0 or more, such as 10, 10% or 2.5."};
    }
    return percent;
}

Basis parse_basis(const std::string& text) {
    if (text != "run" && text != "second") {
        throw UsageError{fmt::format("--per cannot take '{}'", text),
                         "Give run for recordings of the same work, or second for those of a chosen length."};
    }
    return text == "run" ? Basis::run : Basis::second;
}

/// --json leaves alone a file whose ending names a format. If all are such, the JSON goes to stdout.
std::vector<OutputName> output_names(const std::vector<std::string>& paths, const std::string& format,
                                     bool wants_json) {
    if (wants_json && !format.empty() && format != "json") {
        throw UsageError{"--json and --format name different formats", "Leave one out."};
    }
    std::vector<OutputName> outputs;
    for (const std::string& path : paths) {
        const bool takes_json = wants_json && (is_stream_path(path) || failure_of([&] { output_for(path); }));
        outputs.push_back({path, takes_json ? "json" : format});
    }
    const auto is_json = [](const OutputName& output) {
        return output.format == "json" || output.path.ends_with(".json");
    };
    if (wants_json ? std::ranges::none_of(outputs, is_json) : outputs.empty()) {
        outputs.push_back({"-", wants_json ? "json" : format});
    }
    return outputs;
}

}  // namespace

std::vector<std::string> DiffRequest::inputs() const {
    std::vector<std::string> all = before;
    all.insert(all.end(), after.begin(), after.end());
    return all;
}

DiffRequest parse_diff_request(Arguments arguments) {
    Flags flags{diff_help};
    DiffRequest request;
    std::vector<std::string> output_paths;
    std::string format;
    std::vector<std::string> events;
    std::optional<std::string> fail_above, per, drift;
    bool is_absolute = false;
    bool wants_json = false;
    flags.under("What to compare")
        .add("before", "FILE...", request.before,
             "Take these as the earlier runs. With several, the spread between them counts as noise.")
        .add("after", "FILE...", request.after, "Take these as the later runs.")
        .add("event,e", "EVENT", events, "Compare this event of the recordings (default: the first).")
        .add("per", "run|second", per,
             "Compare whole runs, or amounts per second. The default is run for a command that was recorded "
             "to its end, and second for a recording of a chosen length.");
    flags.under("What counts as a change")
        .add("fail-above", "PERCENT", fail_above,
             "Exit with 3 if the total, a method's amount or its mean latency grew by more than this "
             "percentage and by more than the noise. Exit with 1 if the inputs cannot tell.")
        .add("drift", "PERCENT", drift,
             "Allow two equal runs to differ this much, beyond the chance in sampling (default 20).")
        .add("all", request.options.shows_all, "Also list and colour the changes that are within the noise.");
    add_output_flags(flags, output_paths, format, ".txt, .json, .svg, .html or, for profiles, .folded");
    flags.add("json", wants_json, "Write the findings as JSON, on stdout unless -o names a .json file.")
        .add("no-normalize", is_absolute, "Show amounts in place of shares of each profile's total.")
        .add("title", "TEXT", request.options.title, "Set the title of a picture or page.")
        .add("limit", "ROWS", request.options.limit, "Show at most this many rows in a table. 0 shows all.");
    FilterFlags filter_flags{flags};
    parse_with_sides(flags, arguments, request);
    check_runs_differ(request.before);
    check_runs_differ(request.after);
    if (request.options.limit.value_or(0) < 0) {
        throw UsageError{"--limit is negative", diff_usage};
    }
    request.outputs = output_names(output_paths, format, wants_json);
    request.options.normalize = !is_absolute;
    if (fail_above) {
        request.options.fail_above = parse_percent(*fail_above, "--fail-above");
    }
    if (drift) {
        request.comparing.drift = parse_percent(*drift, "--drift") / 100;
    }
    if (per) {
        request.comparing.basis = parse_basis(*per);
    }
    request.event = only_event(events).value_or("");
    filter_flags.prepare();
    request.filter = filter_flags.filter();
    request.narrows = !events.empty() || filter_flags.are_given();
    return request;
}

}  // namespace perf_java

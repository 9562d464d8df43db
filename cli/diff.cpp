#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/diff_flags.h"
#include "cli/heap_diff.h"
#include "formats/comparison_words.h"
#include "formats/read_profiles.h"
#include "os/error.h"
#include "os/status.h"
#include "profile/sampling_rates.h"

namespace perf_java {
namespace {

constexpr int gate_failed_status = 3;

std::vector<Output> comparison_outputs(const DiffRequest& request) {
    std::vector<Output> outputs;
    for (const auto& [path, format] : request.outputs) {
        outputs.push_back(checked_outputs({path}, format).front());
        if (outputs.back().format->write_diff == nullptr) {
            throw UsageError{fmt::format("The format of {} cannot hold a comparison", path),
                             "Write .txt, .json, .svg, .html or .folded."};
        }
    }
    check_inputs_are_kept(request.inputs(), outputs);
    return outputs;
}

/// Notes in `comparing` if the filter cuts the start off a whole run.
NamedProfile read_run(const std::string& path, const DiffRequest& request, ComparisonOptions& comparing) {
    // The noise depends on the weight of each sample, and on their order.
    Profile profile = read_compared_profile(path, {.detail = Detail::times, .event = request.event});
    for (const std::string& warning : profile.info.warnings) {
        print_warning(warning.starts_with(path + ' ') ? warning : path + ": " + warning);
    }
    try {
        std::optional<Profile> narrowed = filtered(profile, request.filter);
        comparing.has_cut_runs |=
            narrowed && profile.info.extent == Extent::run && narrowed->info.extent == Extent::unknown;
        return {path, std::move(narrowed ? *narrowed : profile)};
    } catch (const Error& error) {
        throw Error{path + ": " + error.what(), error.fix()};
    }
}

/// A method that has overloads in any run, or between them, has them in all.
void spell_alike(std::span<const NamedProfile> runs, const Spelling& spelling) {
    StackTables overloads;
    for (const auto& [name, profile] : runs) {
        for (const Frame& frame : profile.frames()) {
            if (frame.parts_overloads) {
                const auto copy = [&](TextId text) { return overloads.intern(profile.text(text)); };
                overloads.intern(Frame{.name = copy(frame.name),
                                       .kind = frame.kind,
                                       .class_signature = copy(frame.class_signature),
                                       .method = copy(frame.method),
                                       .descriptor = copy(frame.descriptor),
                                       .parts_overloads = true});
            }
        }
    }
    for (const NamedProfile& run : runs) {
        spell(run.profile, spelling, &overloads);
    }
}

/// Whether the text, which has the verdict, goes where the messages go, as on a terminal.
bool shows_text_among_messages(std::span<const Output> outputs) {
    struct stat out{};
    struct stat err{};
    return std::ranges::any_of(outputs,
                               [](const Output& output) { return output.path == "-" && output.is_text(); }) &&
           fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino;
}

int gate_status(const Comparison& comparison, double percent, std::span<const Output> outputs) {
    const bool is_shown = shows_text_among_messages(outputs);
    const GateVerdict verdict = gate_verdict(comparison, percent);
    const std::string text = verdict_text(comparison, verdict);
    if (verdict.is_undecided()) {
        throw Error{is_shown ? "The gate has no verdict" : text, verdict_fix(verdict)};
    }
    if (verdict.outcome == GateOutcome::passed_roughly || verdict.is_blind_to_throughput) {
        print_warning((is_shown ? "" : text + " ") + verdict_fix(verdict));
    } else if (verdict.outcome == GateOutcome::failed && !is_shown) {
        print_status(text);
    }
    return verdict.outcome == GateOutcome::failed ? gate_failed_status : 0;
}

int diff(Arguments arguments) {
    DiffRequest request = parse_diff_request(arguments);
    if (std::ranges::any_of(request.inputs(), is_heap_file)) {
        return diff_heaps(request);
    }
    const std::vector<Output> outputs = comparison_outputs(request);
    std::vector<NamedProfile> runs;
    for (const std::string& path : request.inputs()) {
        runs.push_back(read_run(path, request, request.comparing));
    }
    if (const std::string doubt = doubt_about_metric(request.filter, {&runs.back().profile, 1});
        !doubt.empty() && (request.options.normalize || !std::ranges::all_of(outputs, &Output::is_text))) {
        print_warning(doubt);
    }
    weigh_alike(profiles_of(runs));
    request.comparing.is_for_gate = request.options.fail_above.has_value();
    spell_alike(runs, request.filter.spelling);
    const Comparison comparison = compare_runs(std::span{runs}.first(request.before.size()),
                                               std::span{runs}.last(request.after.size()), request.comparing);
    // Nothing has no shares.
    request.options.normalize &= comparison.total.before > 0 && comparison.total.after > 0;
    for (const Output& output : outputs) {
        OutputFile file{output.path};
        output.format->write_diff(comparison, request.options, file);
        file.commit();
    }
    return request.options.fail_above ? gate_status(comparison, *request.options.fail_above, outputs) : 0;
}

const Command diff_command{"diff", diff};

}  // namespace
}  // namespace perf_java

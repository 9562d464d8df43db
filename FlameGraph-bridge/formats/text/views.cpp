#include "formats/text/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/text/marked_sections.h"
#include "formats/text/table.h"
#include "formats/writers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/inlined_code.h"
#include "profile/pattern.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {
namespace {

std::string hot_view(const Profile& profile, const WriteOptions& options) {
    const bool is_in_summary = options.view.view == View::summary;
    std::vector<MethodTotal> methods = matching_methods(profile, options.view.method);
    if (is_in_summary) {
        std::erase_if(methods, [](const MethodTotal& method) { return method.self == 0; });
    }
    const Metric& metric = profile.metrics()[0];
    const size_t shown = rows_to_show(methods.size(), options.view.limit, is_in_summary ? 10 : 30);
    TextTable table{{"self", amount_heading(metric), "total", amount_heading(metric), "method"}};
    for (const MethodTotal& method : std::span{methods}.first(shown)) {
        table.add({share_text(method.self, profile.total()), short_amount(method.self, metric),
                   share_text(method.total, profile.total()), short_amount(method.total, metric),
                   fmt::format("{}{}", profile.text(method.name),
                               options.annotate ? kind_suffix(method.kind) : "")});
    }
    return table.text(is_in_summary ? 0 : methods.size() - shown);
}

std::string threads_view(const Profile& profile, const WriteOptions& options) {
    if (profile.threads().size() == 1) {
        throw Error{"This input has no threads",
                    "If its stacks start with their names, --view tree shows them."};
    }
    const bool is_in_summary = options.view.view == View::summary;
    const std::vector<ThreadTotal> threads = thread_totals(profile);
    const Metric& metric = profile.metrics()[0];
    const size_t shown = rows_to_show(threads.size(), options.view.limit, is_in_summary ? 5 : 50);
    TextTable table{{"share", amount_heading(metric), "tid", "<thread", "hottest method"}};
    for (const ThreadTotal& thread : std::span{threads}.first(shown)) {
        const std::string id = thread_id_text(profile.threads()[thread.thread]);
        table.add({share_text(thread.total, profile.total()), short_amount(thread.total, metric),
                   id.empty() ? "-" : id, thread_label(profile, thread.thread),
                   std::string{profile.text(thread.hottest)}});
    }
    return table.text(is_in_summary ? 0 : threads.size() - shown);
}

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

std::string summary_heading(const Profile& profile) {
    const ProfileInfo& info = profile.info;
    std::vector<std::string> amounts;
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        const Metric& metric = profile.metrics()[index];
        const uint64_t total = profile.total(index);
        const bool name_says_it =
            metric.name != metric.unit && (metric.unit == "objects" || metric.unit == "events");
        amounts.push_back((name_says_it ? short_amount(total, metric) : amount_with_unit(total, metric)) +
                          (metric.name == metric.unit ? "" : " " + metric.name));
    }
    const std::pair<const char*, std::string> facts[] = {
        {"Command", info.command},
        {"JVM", info.jvm},
        {"Host", info.host},
        {"Event", info.event + (info.frequency_hz > 0 ? fmt::format(" at {:g} Hz", info.frequency_hz) : "")},
        {"Duration",
         info.duration.count() > 0 ? short_amount(info.duration.count(), {"", "nanoseconds"}) : ""},
        {"Total", join(amounts, ", ")},
    };
    std::string text;
    for (const auto& [name, value] : facts) {
        text += value.empty() ? "" : fmt::format("{:<10}{}\n", name, printable(trim(value)));
    }
    for (const RecordedJvm& jvm : std::span{info.jvms}.first(info.jvms.size() > 1 ? info.jvms.size() : 0)) {
        text += fmt::format("{:<10}{} {}\n", "Process", jvm.pid,
                            printable(jvm.command + (jvm.release.empty() ? "" : ", " + jvm.release)));
    }
    return text;
}

std::string data_warnings(const Profile& profile) {
    const ProfileInfo& info = profile.info;
    std::vector<std::string> lines = info.warnings;
    if (info.lost_samples + info.cut_stacks + info.unnamed_frames > 0) {
        lines.push_back(fmt::format(
            "In the whole input, lost samples: {}; cut stacks: {}; frames without a name: {}.",
            with_commas(info.lost_samples), with_commas(info.cut_stacks), with_commas(info.unnamed_frames)));
    }
    if (std::ranges::all_of(profile.frames(),
                            [](const Frame& frame) { return frame.kind == FrameKind::label; })) {
        lines.emplace_back(
            "The input does not say which frames are Java. To keep that in folded text, write it with "
            "--annotate.");
    }
    constexpr uint64_t enough_samples = 100;
    if (profile.metrics()[0] == Metric{"samples", "samples"} && profile.total() < enough_samples) {
        lines.emplace_back("With so few samples, the shares are rough.");
    }
    std::string text;
    for (const std::string& line : lines) {
        text += fmt::format("- {}\n", printable(line));
    }
    return text.empty() ? "" : "\nWarnings\n" + text;
}

std::string summary_view(const Profile& profile, const WriteOptions& options) {
    std::string text = summary_heading(profile);
    text += "\n" + activity_table(profile);
    text += "\nTop methods\n" + hot_view(profile, options);
    if (profile.threads().size() > 1) {
        text += "\nTop threads\n" + threads_view(profile, options);
    }
    return text + pinned_section(profile) + inlined_code_section(profile) + data_warnings(profile);
}

/// In the order of `View`.
constexpr std::string_view view_names[] = {"summary", "hot", "tree", "callers", "threads", "lines", "sites"};
constexpr std::array view_makers{summary_view, hot_view,   tree_view, callers_view,
                                 threads_view, lines_view, sites_view};

}  // namespace

View parse_view(std::string_view name) {
    const auto* found = std::ranges::find(view_names, name);
    if (found == std::end(view_names)) {
        throw UsageError{
            fmt::format("There is no view '{}'", name),
            fmt::format("Use one of {}.", join({std::begin(view_names), std::end(view_names)}, ", "))};
    }
    return static_cast<View>(found - std::begin(view_names));
}

std::vector<MethodTotal> matching_methods(const Profile& profile, const std::string& expression) {
    std::vector<MethodTotal> methods = method_totals(profile);
    if (expression.empty()) {
        return methods;
    }
    const auto name_of = [&](const MethodTotal& method) { return profile.text(method.name); };
    // A name that was copied from a table means that method alone, whatever signs it holds.
    if (const auto named = std::ranges::find(methods, expression, name_of); named != methods.end()) {
        return {*named};
    }
    const Pattern pattern{expression, "--method"};
    std::erase_if(methods, [&](const MethodTotal& method) { return !pattern.matches(name_of(method)); });
    if (methods.empty()) {
        throw Error{fmt::format("--method '{}' matches no method", expression),
                    "`--view hot --limit 0` lists the names."};
    }
    return methods;
}

void write_text(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    file.write(options.title.empty() ? "" : printable(options.title) + "\n\n");
    const std::optional<Profile> told_apart = with_inlined_code_told_apart(profile);
    file.write(
        view_makers.at(static_cast<size_t>(options.view.view))(told_apart ? *told_apart : profile, options));
}

}  // namespace perf_java

#include "formats/text/views.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/calls_view.h"
#include "formats/text/table.h"
#include "formats/writers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/inlined_code.h"
#include "profile/pattern.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {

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
    const bool has_sites = is_shown_by_call_sites(profile);
    const std::vector<std::string_view> sites =
        has_sites ? heaviest_site_of_threads(profile) : std::vector<std::string_view>{};
    TextTable table{
        {"share", amount_heading(metric), "tid", "<thread", has_sites ? "top call site" : "hottest method"}};
    for (const ThreadTotal& thread : std::span{threads}.first(shown)) {
        const std::string id = thread_id_text(profile.threads()[thread.thread]);
        table.add({share_text(thread.total, profile.total()), short_amount(thread.total, metric),
                   id.empty() ? "-" : id, thread_label(profile, thread.thread),
                   std::string{has_sites ? sites[thread.thread] : profile.text(thread.hottest)}});
    }
    return table.text(is_in_summary ? 0 : threads.size() - shown);
}

namespace {

/// In the order of `View`.
constexpr std::string_view view_names[] = {"summary", "hot",   "tree",  "callers", "threads",
                                           "lines",   "sites", "waits", "calls"};

constexpr const char* calls_note = "Self is a method's own calls. Total adds the counted calls beneath it.\n";

std::string view_text(Tracks tracks, const WriteOptions& options) {
    const auto of_first = [&](auto view) {
        const Profile& track = only_track(tracks, [](const Profile&) { return true; });
        const bool has_totals = options.view.view != View::callers && options.view.view != View::threads;
        return (has_totals && is_weighed_by_calls(track) ? calls_note : "") + view(track, options);
    };
    switch (options.view.view) {
        case View::summary:
            return summary_view(tracks, options);
        case View::hot:
            return of_first(hot_view);
        case View::tree:
            return of_first(tree_view);
        case View::callers:
            return of_first(callers_view);
        case View::threads:
            return of_first(threads_view);
        case View::lines:
            return of_first(lines_view);
        case View::sites:
            return sites_view(only_track(tracks, has_allocation_sites), options);
        case View::calls:
            return calls_view(only_track(tracks, counts_calls), options);
        default:
            return waits_view(tracks, options);
    }
}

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

void write_text(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    file.write(options.title.empty() ? "" : printable(options.title) + "\n\n");
    const std::optional<std::vector<Profile>> told_apart = with_inlined_code_told_apart(tracks);
    file.write(view_text(told_apart ? *told_apart : tracks, options));
}

}  // namespace perf_java

// The views that are one plain table: of methods, and of threads.
#include <fmt/core.h>

#include <algorithm>

#include "formats/text/views.h"
#include "os/error.h"
#include "profile/call_sites.h"
#include "profile/pattern.h"
#include "profile/spelling.h"

namespace perf_java::views {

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

HotView hot_view(const Profile& profile, const WriteOptions& options) {
    const bool is_in_summary = options.view.view == View::summary;
    std::vector<MethodTotal> methods = matching_methods(profile, options.view.method);
    if (is_in_summary) {
        std::erase_if(methods, [](const MethodTotal& method) { return method.self == 0; });
    }
    return {track_facts(profile),
            first_rows(methods, options.view.limit, is_in_summary ? 10 : 30, [&](const MethodTotal& method) {
                return MethodRow{fmt::format("{}{}", profile.text(method.name),
                                             options.annotate ? kind_suffix(method.kind) : ""),
                                 share_of(profile, method.self), share_of(profile, method.total)};
            })};
}

TextTable methods_table(std::span<const MethodRow> methods, const Metric& metric) {
    TextTable table{{"self", amount_heading(metric), "total", amount_heading(metric), "method"}};
    for (const MethodRow& method : methods) {
        table.add({percent_cell(method.self.percent), amount_cell(method.self, metric),
                   percent_cell(method.total.percent), amount_cell(method.total, metric), method.name});
    }
    return table;
}

std::string calls_note(const TrackFacts& track) {
    return track.is_weighed_by_calls
               ? "Self is a method's own calls. Total adds the counted calls beneath it.\n"
               : "";
}

std::string text_of(const HotView& view) {
    return calls_note(view.track) +
           methods_table(view.methods.shown, view.track.metric).text(view.methods.omitted);
}

ThreadsView threads_view(const Profile& profile, const WriteOptions& options) {
    if (profile.threads().size() == 1) {
        throw Error{"This input has no threads",
                    "If its stacks start with their names, --view tree shows them."};
    }
    const bool has_sites = is_shown_by_call_sites(profile);
    const std::vector<std::string_view> sites =
        has_sites ? heaviest_site_of_threads(profile) : std::vector<std::string_view>{};
    const auto row_of = [&](const ThreadTotal& thread) {
        ThreadRow row{thread_name(profile, thread.thread), share_of(profile, thread.total)};
        if (has_sites) {
            row.top_call_site = sites[thread.thread];
        } else {
            row.hottest_method = profile.text(thread.hottest);
        }
        return row;
    };
    return {track_facts(profile), first_rows(thread_totals(profile), options.view.limit,
                                             options.view.view == View::summary ? 5 : 50, row_of)};
}

TextTable threads_table(std::span<const ThreadRow> threads, const Metric& metric) {
    const bool has_sites = !threads.empty() && threads.front().top_call_site;
    TextTable table{
        {"share", amount_heading(metric), "tid", "<thread", has_sites ? "top call site" : "hottest method"}};
    for (const ThreadRow& row : threads) {
        table.add({percent_cell(row.total.percent), amount_cell(row.total, metric),
                   row.thread.tid ? tid_cell(row.thread) : "-", row.thread.name,
                   (has_sites ? row.top_call_site : row.hottest_method).value_or("")});
    }
    return table;
}

std::string text_of(const ThreadsView& view) {
    return threads_table(view.threads.shown, view.track.metric).text(view.threads.omitted);
}

}  // namespace perf_java::views

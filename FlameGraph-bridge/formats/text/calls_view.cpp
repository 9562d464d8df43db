#include "formats/text/calls_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/text/java_trace.h"
#include "formats/text/table.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/clock_time.h"
#include "profile/pattern.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// Those that --method picks, by a whole name or by an expression.
std::vector<MethodCalls> chosen_methods(const Profile& profile, const std::string& expression) {
    std::vector<MethodCalls> methods = method_calls(profile);
    if (expression.empty()) {
        return methods;
    }
    const auto is_named = [&](const MethodCalls& method) {
        return method.name == expression || method.label == expression;
    };
    const bool is_whole_name = std::ranges::any_of(methods, is_named);
    const Pattern pattern{expression, "--method"};
    std::erase_if(methods, [&](const MethodCalls& method) {
        return is_whole_name ? !is_named(method) : !pattern.matches(method.label);
    });
    if (methods.empty()) {
        throw Error{fmt::format("--method '{}' matches no method whose calls were counted", expression),
                    "`--view calls --limit 0` lists them."};
    }
    return methods;
}

std::string method_calls_table(std::span<const MethodCalls> methods, size_t shown) {
    TextTable table{{"calls", "total", "self", "mean", "p50", "p99", "longest", "method"}};
    bool has_mixed_row = false;
    for (const MethodCalls& method : methods.first(shown)) {
        const Latencies& timed = method.latencies;
        const bool is_mixed = timed.count() > 0 && timed.count() < method.calls;
        has_mixed_row |= is_mixed;
        table.add({method.calls == 0 ? "-" : with_commas(method.calls), call_time_text(method.total_time),
                   call_time_text(method.self_time), call_time_text(timed.mean()),
                   call_time_text(timed.percentile(50)), call_time_text(timed.percentile(99)),
                   call_time_text(timed.longest()),
                   is_mixed ? fmt::format("{} ({} timed)", method.label, with_commas(timed.count()))
                            : method.label});
    }
    return table.text(methods.size() - shown) +
           (has_mixed_row ? "Calls that were not timed are in no mean or percentile.\n" : "");
}

std::string direct_callers_section(const MethodCalls& method, std::optional<int> limit) {
    const size_t shown = rows_to_show(method.callers.size(), limit, 5);
    TextTable table{{"share", "calls", "caller"}};
    for (const CallerCalls& caller : std::span{method.callers}.first(shown)) {
        table.add({share_text(caller.calls, method.calls), with_commas(caller.calls),
                   std::string{caller.name.empty() ? "[no caller]" : caller.name}});
    }
    return shown == 0 ? ""
                      : fmt::format("\nCallers of {}\n{}", printable(method.label),
                                    table.text(method.callers.size() - shown));
}

/// Of `methods` alone. A summary has no stacks.
std::string slow_calls_section(const Profile& profile, std::span<const MethodCalls> methods,
                               const ViewOptions& options) {
    std::map<std::pair<std::string_view, std::string_view>, std::string_view> labels;
    for (const MethodCalls& method : methods) {
        labels[{method.name, method.descriptor}] = method.label;
    }
    const auto key_of = [&](const Sample& call) {
        const Frame leaf =
            call.stack == empty_stack ? Frame{} : profile.frames()[profile.stacks()[call.stack].frame];
        return std::pair{profile.text(leaf.name), profile.text(leaf.descriptor)};
    };
    std::vector<Sample> calls = slow_calls(profile);
    std::erase_if(calls, [&](const Sample& call) { return !labels.contains(key_of(call)); });
    if (calls.empty()) {
        return {};
    }
    const bool has_stacks = options.view != View::summary;
    const ProfileInfo& info = profile.info;
    const std::chrono::nanoseconds cut_off = info.start - options.whole_start.value_or(info.start);
    const bool has_date = info.start_since_epoch.count() != 0;
    const size_t shown = rows_to_show(calls.size(), options.limit, has_stacks ? 20 : 5);
    std::vector<std::string> headings{"length", "<began", "at", "tid", "<thread", "stack", "method"};
    const auto fitted = [&](std::vector<std::string> cells) {
        cells.erase(cells.end() - (has_stacks ? 1 : 2), cells.end() - 1);
        return cells;
    };
    TextTable table{fitted(headings)};
    JavaTraces traces{profile};
    for (const Sample& call : std::span{calls}.first(shown)) {
        const std::chrono::nanoseconds offset = call.time - info.start;
        table.add(fitted({call_time_text(call.length.count()),
                          has_date ? time_of_day_text(info.start_since_epoch + offset) : "-",
                          fmt::format("{:.3f}", in_seconds(offset + cut_off)),
                          thread_id_text(profile.threads()[call.thread]), thread_label(profile, call.thread),
                          std::to_string(traces.number_of(call.stack)),
                          std::string{labels[key_of(call)]} +
                              (call.state == RunState::running ? ", had not returned" : "")}));
    }
    if (!has_stacks) {
        return fmt::format("\nSlow calls: {}. --view calls has their stacks.\n{}", with_commas(calls.size()),
                           table.text());
    }
    return fmt::format("\nSlow calls, longest first{}\n{}{}",
                       has_date ? ". The recording began " + date_text(info.start_since_epoch - cut_off) : "",
                       table.text(calls.size() - shown), traces.text());
}

}  // namespace

std::string call_time_text(uint64_t nanoseconds) {
    return nanoseconds == 0 ? "-" : short_amount(nanoseconds, {"", "nanoseconds"});
}

std::string calls_view(const Profile& profile, const WriteOptions& options) {
    if (!counts_calls(profile)) {
        throw Error{"--view calls needs counted calls, and the input or its filters leave none",
                    "Record with -e calls --instrument REGEX, and keep it as .pb.gz."};
    }
    const std::optional<int> limit = options.view.limit;
    const std::vector<MethodCalls> methods = chosen_methods(profile, options.view.method);
    std::string text = fmt::format("Methods by {}\n{}", printable(profile.metrics()[0].name),
                                   method_calls_table(methods, rows_to_show(methods.size(), limit, 30)));
    for (const MethodCalls& method : std::span{methods}.first(rows_to_show(methods.size(), limit, 10))) {
        text += direct_callers_section(method, limit);
    }
    return text + slow_calls_section(profile, methods, options.view);
}

std::string calls_sections(const Profile& profile, const WriteOptions& options) {
    const std::vector<MethodCalls> methods = chosen_methods(profile, options.view.method);
    return fmt::format("\nMethods by {}\n{}{}", printable(profile.metrics()[0].name),
                       method_calls_table(methods, rows_to_show(methods.size(), options.view.limit, 10)),
                       slow_calls_section(profile, methods, options.view));
}

std::string latency_change_section(const Profile& before, const Profile& after, std::optional<int> limit) {
    const std::vector<MethodCalls> earlier = method_calls(before);
    const std::vector<MethodCalls> later = method_calls(after);
    std::map<std::pair<std::string_view, std::string_view>, const MethodCalls*> known;
    for (const MethodCalls& method : earlier) {
        known[{method.name, method.descriptor}] = &method;
    }
    struct Change {
        const MethodCalls* before;
        const MethodCalls* after;
        uint64_t size;
    };
    std::vector<Change> changes;
    for (const MethodCalls& method : later) {
        const MethodCalls* old = known[{method.name, method.descriptor}];
        if (old != nullptr && old->latencies.count() > 0 && method.latencies.count() > 0) {
            const auto [low, high] = std::minmax({old->latencies.mean(), method.latencies.mean()});
            changes.push_back({old, &method, high - low});
        }
    }
    std::ranges::stable_sort(changes, std::greater{}, &Change::size);
    const size_t shown = rows_to_show(changes.size(), limit, 15);
    TextTable table{
        {"change", "before", "after", "p99 before", "p99 after", "calls before", "calls after", "method"}};
    for (const auto& [old, now, size] : std::span{changes}.first(shown)) {
        const char* const sign = now->latencies.mean() < old->latencies.mean() ? "-" : "+";
        table.add({size == 0 ? "0" : sign + call_time_text(size), call_time_text(old->latencies.mean()),
                   call_time_text(now->latencies.mean()), call_time_text(old->latencies.percentile(99)),
                   call_time_text(now->latencies.percentile(99)), with_commas(old->calls),
                   with_commas(now->calls), std::max(old->label, now->label)});
    }
    return changes.empty() ? "" : "\nBy mean latency\n" + table.text(changes.size() - shown);
}

}  // namespace perf_java

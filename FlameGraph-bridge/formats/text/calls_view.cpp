#include "formats/text/calls_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/text/facts.h"
#include "formats/text/java_trace.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/pattern.h"
#include "profile/units.h"

namespace perf_java {
namespace views {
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

CalledMethod called_method(const MethodCalls& method) {
    const Latencies& timed = method.latencies;
    return {.name = method.label,
            .calls = unless_zero(method.calls),
            .timed_calls = timed.count(),
            .total_ns = unless_zero(method.total_time),
            .self_ns = unless_zero(method.self_time),
            .mean_ns = unless_zero(timed.mean()),
            .p50_ns = unless_zero(timed.percentile(50)),
            .p99_ns = unless_zero(timed.percentile(99)),
            .longest_ns = unless_zero(timed.longest()),
            .callers = {.omitted = method.callers.size()}};
}

/// Of `methods` alone.
void add_slow_calls(CountedCalls& found, const Profile& profile, std::span<const MethodCalls> methods,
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
    const bool has_stacks = options.view != View::summary;
    JavaTraces traces{profile};
    found.slow_calls = first_rows(calls, options.limit, has_stacks ? 20 : 5, [&](const Sample& call) {
        return SlowCall{.method = std::string{labels[key_of(call)]},
                        .length_ns = call.length,
                        .has_returned = call.state != RunState::running,
                        .began = began_at(call.time, profile.info, options),
                        .thread = thread_name(profile, call.thread),
                        .stack = has_stacks ? std::optional{traces.number_of(call.stack)} : std::nullopt};
    });
    found.stacks = traces.take();
}

std::string called_methods_text(const Rows<CalledMethod>& methods, const Metric& metric) {
    TextTable table{{"calls", "total", "self", "mean", "p50", "p99", "longest", "method"}};
    const auto time = [](std::optional<uint64_t> nanoseconds) {
        return call_time_text(nanoseconds.value_or(0));
    };
    bool has_mixed_row = false;
    for (const CalledMethod& method : methods.shown) {
        const bool is_mixed = method.timed_calls > 0 && method.timed_calls < method.calls;
        has_mixed_row |= is_mixed;
        table.add({method.calls ? with_commas(*method.calls) : "-", time(method.total_ns),
                   time(method.self_ns), time(method.mean_ns), time(method.p50_ns), time(method.p99_ns),
                   time(method.longest_ns),
                   is_mixed ? fmt::format("{} ({} timed)", method.name, with_commas(method.timed_calls))
                            : method.name});
    }
    return fmt::format("Methods by {}\n{}{}", printable(metric.name), table.text(methods.omitted),
                       has_mixed_row ? "Calls that were not timed are in no mean or percentile.\n" : "");
}

std::string direct_callers_section(const CalledMethod& method) {
    TextTable table{{"share", "calls", "caller"}};
    for (const CallerRow& caller : method.callers.shown) {
        table.add(
            {percent_cell(caller.percent), with_commas(caller.calls), caller.name.value_or("[no caller]")});
    }
    return method.callers.shown.empty() ? ""
                                        : fmt::format("\nCallers of {}\n{}", printable(method.name),
                                                      table.text(method.callers.omitted));
}

TextTable slow_calls_table(const CountedCalls& calls) {
    const auto fitted = [&](std::vector<std::string> cells) {
        cells.erase(cells.end() - (calls.stacks.empty() ? 2 : 1), cells.end() - 1);
        return cells;
    };
    TextTable table{fitted({"length", "<began", "at", "tid", "<thread", "stack", "method"})};
    for (const SlowCall& call : calls.slow_calls.shown) {
        table.add(
            fitted({call_time_text(call.length_ns.count()), clock_cell(call.began), offset_cell(call.began),
                    tid_cell(call.thread), call.thread.name, std::to_string(call.stack.value_or(0)),
                    call.method + (call.has_returned ? "" : ", had not returned")}));
    }
    return table;
}

}  // namespace

CountedCalls counted_calls(const Profile& profile, const ViewOptions& options) {
    const bool is_in_summary = options.view == View::summary;
    const std::vector<MethodCalls> methods = chosen_methods(profile, options.method);
    CountedCalls found{first_rows(methods, options.limit, is_in_summary ? 10 : 30, called_method)};
    const size_t with_callers = is_in_summary ? 0 : rows_to_show(methods.size(), options.limit, 10);
    for (size_t index = 0; index < with_callers; ++index) {
        const MethodCalls& method = methods[index];
        found.methods.shown[index].callers =
            first_rows(method.callers, options.limit, 5, [&](const CallerCalls& caller) {
                return CallerRow{unless_empty(caller.name), caller.calls,
                                 percent_of(caller.calls, method.calls)};
            });
    }
    add_slow_calls(found, profile, methods, options);
    return found;
}

CallsView calls_view(const Profile& profile, const WriteOptions& options) {
    if (!counts_calls(profile)) {
        throw Error{"--view calls needs counted calls, and the input or its filters leave none",
                    "Record with -e calls --instrument REGEX, and keep it as .pb.gz."};
    }
    return {track_facts(profile), counted_calls(profile, options.view),
            whole_start_since_epoch(profile.info, options.view)};
}

std::string text_of(const CallsView& view) {
    const CountedCalls& calls = view.calls;
    std::string text = called_methods_text(calls.methods, view.track.metric);
    for (const CalledMethod& method : calls.methods.shown) {
        text += direct_callers_section(method);
    }
    return calls.slow_calls.shown.empty()
               ? text
               : fmt::format(
                     "{}\nSlow calls, longest first{}\n{}{}", text, beginning_text(view.start_since_epoch),
                     slow_calls_table(calls).text(calls.slow_calls.omitted), stacks_text(calls.stacks));
}

std::string calls_sections(const CountedCalls& calls, const Metric& metric) {
    const uint64_t slow = calls.slow_calls.shown.size() + calls.slow_calls.omitted;
    return "\n" + called_methods_text(calls.methods, metric) +
           (slow == 0 ? ""
                      : fmt::format("\nSlow calls: {}. --view calls has their stacks.\n{}", with_commas(slow),
                                    slow_calls_table(calls).text()));
}

}  // namespace views

std::string call_time_text(uint64_t nanoseconds) {
    return nanoseconds == 0 ? "-" : short_amount(nanoseconds, {"", "nanoseconds"});
}

}  // namespace perf_java

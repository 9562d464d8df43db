#include <fmt/core.h>

#include <algorithm>

#include "formats/comparison_words.h"
#include "formats/text/table.h"
#include "formats/writers.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr int usual_change_rows = 15;

bool is_listed(const Difference& difference, const DiffOptions& options) {
    return options.shows_all ? difference.is_any() : difference.is_beyond_noise();
}

bool is_listed(const Change& change, const DiffOptions& options) {
    return stands_out(change, options) || is_listed(shown_difference(change, options), options);
}

std::string sign_of(const Difference& difference) {
    return difference.change() < 0 ? "-" : "+";
}

/// The cells under "change", "noise", "before", "after" and, for shares, "amount".
std::vector<std::string> change_cells(const Change& change, const Metric& metric,
                                      const DiffOptions& options) {
    const auto& [amount, share] = change;
    if (!options.normalize) {
        return {sign_of(amount) + amount_text(std::abs(amount.change()), metric),
                amount_text(amount.noise, metric), amount_text(amount.before, metric),
                amount_text(amount.after, metric)};
    }
    const double points = 100 * share.change();
    return {std::abs(points) < 0.05 ? "0.0" : fmt::format("{:+.1f}", points),
            fmt::format("{:.1f}", 100 * share.noise), fmt::format("{:.1f}%", 100 * share.before),
            fmt::format("{:.1f}%", 100 * share.after),
            amount.is_beyond_noise() ? growth_text(amount) : "(" + growth_text(amount) + ")"};
}

/// The methods that changed and that `is_wanted`, by the size of their change.
std::string change_table(std::string_view heading, Change MethodChange::* part, const Comparison& comparison,
                         const DiffOptions& options, bool (*is_wanted)(const Difference& amount)) {
    std::vector<const MethodChange*> methods;
    for (const MethodChange& method : comparison.methods) {
        if (is_listed(method.*part, options) && is_wanted((method.*part).amount)) {
            methods.push_back(&method);
        }
    }
    if (methods.empty()) {
        return fmt::format("\n{}: none\n", heading);
    }
    // As a float, so that changes which differ only by rounding stay in the order of their names.
    std::ranges::stable_sort(methods, std::greater{}, [&](const MethodChange* method) {
        const auto size = [](const Difference& difference) {
            return difference.is_any() ? static_cast<float>(std::abs(difference.change())) : 0;
        };
        const Change& change = method->*part;
        return std::pair{size(shown_difference(change, options)),
                         change.amount.is_beyond_noise() ? size(change.amount) : 0};
    });
    const auto row = [&](std::vector<std::string> cells, const std::string& last) {
        cells.resize(options.normalize ? 5 : 4);
        if (!comparison.has_noise()) {
            cells.erase(cells.begin() + 1);
        }
        cells.push_back(last);
        return cells;
    };
    const size_t shown = rows_to_show(methods.size(), options.limit, usual_change_rows);
    TextTable table{row({"change", "noise", "before", "after", "amount"}, "method")};
    for (const MethodChange* method : std::span{methods}.first(shown)) {
        table.add(row(change_cells(method->*part, comparison.metric, options), method->name));
    }
    return fmt::format("\n{}\n{}", heading, table.text(methods.size() - shown));
}

std::string latency_change_table(const Comparison& comparison, const DiffOptions& options) {
    std::vector<LatencyChange> changes = comparison.latencies;
    std::erase_if(changes, [&](const LatencyChange& change) { return !is_listed(change.mean, options); });
    if (changes.empty()) {
        return comparison.latencies.empty() ? "" : "\nBy mean latency: none\n";
    }
    std::ranges::stable_sort(changes, std::greater{},
                             [](const LatencyChange& change) { return std::abs(change.mean.change()); });
    const size_t shown = rows_to_show(changes.size(), options.limit, usual_change_rows);
    const auto time = [](double nanoseconds) { return amount_text(nanoseconds, {"", "nanoseconds"}); };
    TextTable table{{"change", "noise", "before", "after", "p99 before", "p99 after", "calls before",
                     "calls after", "method"}};
    for (const LatencyChange& change : std::span{changes}.first(shown)) {
        table.add({sign_of(change.mean) + time(std::abs(change.mean.change())), time(change.mean.noise),
                   time(change.mean.before), time(change.mean.after), time(change.p99_before),
                   time(change.p99_after), amount_text(change.calls_before, {}),
                   amount_text(change.calls_after, {}), change.label});
    }
    return "\nBy mean latency\n" + table.text(changes.size() - shown);
}

std::string gate_section(const Comparison& comparison, const GateVerdict& verdict, std::optional<int> limit) {
    std::string text = "\n" + verdict_text(comparison, verdict) + "\n";
    if (verdict.regressions.empty()) {
        return text;
    }
    const size_t shown = rows_to_show(verdict.regressions.size(), limit, usual_change_rows);
    TextTable table{{"growth", "before", "after", "noise", "<by", "method"}};
    for (const Regression& regression : std::span{verdict.regressions}.first(shown)) {
        const auto& [method, part, amount] = regression;
        const Metric metric = regression.is_of_latency() ? Metric{"", "nanoseconds"} : comparison.metric;
        table.add({growth_text(amount), amount_text(amount.before, metric), amount_text(amount.after, metric),
                   amount_text(amount.noise, metric), std::string{part},
                   method.empty() ? "(the whole profile)" : std::string{method}});
    }
    return text + table.text(verdict.regressions.size() - shown);
}

std::string method_tables(const Comparison& comparison, const DiffOptions& options) {
    std::string text;
    if (options.normalize) {
        text = "\nShares are of each profile's own total, and changes are in percentage points.\n";
        text += options.shows_all || has_findings(comparison, options)
                    ? "The amount is a method's own growth, in brackets if that is within the noise.\n"
                    : "";
    }
    const auto any = [](const Difference&) { return true; };
    const bool is_of_leaves = comparison.is_of_leaves;
    text += change_table(is_of_leaves ? "By " + printable(comparison.metric.name) : "By self",
                         &MethodChange::self, comparison, options, any);
    text += is_of_leaves ? "" : change_table("By total", &MethodChange::total, comparison, options, any);
    text += latency_change_table(comparison, options);
    const auto whole = is_of_leaves ? &MethodChange::self : &MethodChange::total;
    text += change_table("New", whole, comparison, options,
                         [](const Difference& amount) { return amount.before == 0; });
    return text + change_table("Vanished", whole, comparison, options,
                               [](const Difference& amount) { return amount.after == 0; });
}

}  // namespace

void write_text_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    file.write(options.title.empty() ? "" : printable(options.title) + "\n");
    file.write(fmt::format("Before  {}\nAfter   {}\nTotal   {}\n{}\n", side_text(comparison.before),
                           side_text(comparison.after), total_text(comparison),
                           join(basis_notes(comparison), "\n")));
    if (!has_findings(comparison, options)) {
        file.write(comparison.has_noise() ? "\nThere is no change beyond noise.\n"
                                          : "\nThere is no change.\n");
    }
    if (const std::string note = visibility_note(comparison); !note.empty()) {
        file.write(note + (options.shows_all ? "\n" : " --all lists what is within the noise.\n"));
    }
    file.write(method_tables(comparison, options));
    if (options.fail_above) {
        file.write(gate_section(comparison, gate_verdict(comparison, *options.fail_above), options.limit));
    }
}

}  // namespace perf_java

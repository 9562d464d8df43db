// The findings of a comparison, with the fields that docs/json.md lists.
#include <algorithm>

#include "formats/comparison_words.h"
#include "formats/json_writer.h"
#include "formats/text/table.h"
#include "formats/writers.h"

namespace perf_java {
namespace diff_json {

struct Numbers {
    double before, after, change, noise, growth_percent;
    bool beyond_noise;
};
JSON_OF(Numbers, before, after, change, noise, growth_percent, beyond_noise)

struct Part {
    Numbers amount, share;
};
JSON_OF(Part, amount, share)

struct MethodRow {
    std::string_view name;
    Part self;
    std::optional<Part> total;
};
JSON_OF(MethodRow, name, self, total)

struct LatencyRow {
    std::string_view name;
    Numbers mean;
    double p99_before, p99_after, calls_before, calls_after;
};
JSON_OF(LatencyRow, name, mean, p99_before, p99_after, calls_before, calls_after)

struct RegressionRow {
    std::optional<std::string_view> method;
    std::string_view by;
    Numbers amount;
};
JSON_OF(RegressionRow, method, by, amount)

struct Gate {
    double limit_percent;
    std::string_view result;
    std::string message;
    std::vector<RegressionRow> regressions;
};
JSON_OF(Gate, limit_percent, result, message, regressions)

struct Runs {
    std::vector<std::string> files;
    std::optional<double> seconds;
    std::vector<std::string> warnings;
};
JSON_OF(Runs, files, seconds, warnings)

struct Visible {
    double total, tenth;
};
JSON_OF(Visible, total, tenth)

struct Findings {
    Runs before, after;
    std::string_view event, metric, unit, per;
    std::vector<std::string> notes;
    bool changed;
    Numbers total;
    Visible visible_percent;
    std::vector<MethodRow> methods;
    std::vector<LatencyRow> latencies;
    std::optional<Gate> gate;
};
JSON_OF(Findings, before, after, event, metric, unit, per, notes, changed, total, visible_percent, methods,
        latencies, gate)

namespace {

Numbers numbers_of(const Difference& difference, double unit = 1) {
    return {difference.before * unit, difference.after * unit,   difference.change() * unit,
            difference.noise * unit,  100 * difference.growth(), difference.is_beyond_noise()};
}

Part part_of(const Change& change) {
    return {numbers_of(change.amount), numbers_of(change.share, 100)};
}

Runs runs_of(const Side& side) {
    const double seconds = std::chrono::duration<double>{side.duration}.count();
    return {side.names, seconds > 0 ? std::optional{seconds} : std::nullopt, side.profile.info.warnings};
}

std::vector<MethodRow> method_rows(const Comparison& comparison, const DiffOptions& options) {
    std::vector<const MethodChange*> methods;
    for (const MethodChange& method : comparison.methods) {
        if (options.shows_all || stands_out(method, comparison, options)) {
            methods.push_back(&method);
        }
    }
    std::ranges::stable_sort(methods, std::greater{}, [&](const MethodChange* method) {
        return std::pair{std::abs(shown_difference(method->self, options).change()),
                         std::abs(shown_difference(method->total, options).change())};
    });
    methods.resize(rows_to_show(methods.size(), options.limit.value_or(0), 0));
    std::vector<MethodRow> rows;
    rows.reserve(methods.size());
    for (const MethodChange* method : methods) {
        rows.push_back({method->name, part_of(method->self),
                        comparison.is_of_leaves ? std::nullopt : std::optional{part_of(method->total)}});
    }
    return rows;
}

std::vector<LatencyRow> latency_rows(const Comparison& comparison, const DiffOptions& options) {
    std::vector<LatencyRow> rows;
    for (const LatencyChange& change : comparison.latencies) {
        if (options.shows_all || change.mean.is_beyond_noise()) {
            rows.push_back({change.label, numbers_of(change.mean), change.p99_before, change.p99_after,
                            change.calls_before, change.calls_after});
        }
    }
    return rows;
}

Gate gate_of(const Comparison& comparison, double percent) {
    const GateVerdict verdict = gate_verdict(comparison, percent);
    const char* const decided = verdict.outcome == GateOutcome::failed ? "failed" : "passed";
    Gate gate{percent, verdict.is_undecided() ? "undecided" : decided, verdict_text(comparison, verdict), {}};
    for (const auto& [method, part, amount] : verdict.regressions) {
        gate.regressions.push_back(
            {method.empty() ? std::nullopt : std::optional{method}, part, numbers_of(amount)});
    }
    return gate;
}

Findings findings_of(const Comparison& comparison, const DiffOptions& options) {
    // In the order of Basis.
    constexpr std::string_view basis_names[] = {"run", "second", "unknown", "mixed", "cut"};
    return {
        .before = runs_of(comparison.before),
        .after = runs_of(comparison.after),
        .event = comparison.after.profile.info.event,
        .metric = comparison.metric.name,
        .unit = comparison.metric.unit,
        .per = basis_names[static_cast<size_t>(comparison.basis)],
        .notes = basis_notes(comparison),
        .changed = has_findings(comparison, options),
        .total = numbers_of(comparison.total),
        .visible_percent = {100 * comparison.visible_growth, 100 * comparison.visible_growth_of_tenth},
        .methods = method_rows(comparison, options),
        .latencies = latency_rows(comparison, options),
        .gate = options.fail_above ? std::optional{gate_of(comparison, *options.fail_above)} : std::nullopt};
}

}  // namespace
}  // namespace diff_json

void write_json_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    JsonWriter json;
    add_json(json, diff_json::findings_of(comparison, options));
    file.write(json.text + '\n');
}

}  // namespace perf_java

#include "formats/comparison_words.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"
#include "profile/events.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// As a whole number, in a metric that has enough decimals for a mean.
std::pair<uint64_t, Metric> as_weight(double amount, Metric metric) {
    const bool is_count = metric.unit != "nanoseconds" && metric.unit != "bytes";
    metric.decimals = amount > 1e9 ? 0 : std::clamp(metric.decimals, is_count ? 1 : 0, 9);
    return {static_cast<uint64_t>(
                std::min(std::round(amount * std::pow(10.0, metric.decimals)), std::nextafter(0x1p64, 0))),
            metric};
}

std::string amount_and_unit(double amount, const Metric& metric) {
    return std::apply(amount_with_unit, as_weight(amount, metric));
}

std::string rounded_percent(double fraction) {
    return fmt::format("{:.{}f}%", 100 * fraction, fraction < 0.0995 ? 1 : 0);
}

std::string duration_words(std::chrono::nanoseconds duration) {
    return short_amount(duration.count(), {"", "nanoseconds"});
}

/// "twice the time", "12% fewer samples".
std::string ratio_words(const Comparison& comparison) {
    const std::string& unit = comparison.metric.unit;
    const std::string& event = comparison.after.profile.info.event;
    const bool is_time = unit == "nanoseconds" || (unit == "samples" && !event.empty() &&
                                                   event_named(event).weighing == Weighing::cpu_time);
    const std::string what = is_time ? "time" : printable(unit);
    const Difference& total = comparison.total;
    if (total.before == 0) {
        return fmt::format("{} where there had been none", what);
    }
    const double ratio = total.after / total.before;
    for (const auto& [round, word] : {std::pair{2.0, "twice"}, std::pair{0.5, "half"}}) {
        if (const double off = std::abs(ratio / round - 1);
            off < 0.02 || (off < 0.15 && std::abs(total.after - round * total.before) < total.noise)) {
            return fmt::format("{}{} the {}", off < 0.02 ? "" : "about ", word, what);
        }
    }
    return ratio > 2 ? fmt::format("{:.1f} times the {}", ratio, what)
                     : fmt::format("{} {} {}", rounded_percent(std::abs(ratio - 1)),
                                   ratio > 1 ? "more"
                                   : is_time ? "less"
                                             : "fewer",
                                   what);
}

std::string basis_sentence(const Comparison& comparison) {
    switch (comparison.basis) {
        case Basis::run:
            return comparison.has_cut_runs
                       ? "What --from leaves of each run is compared, however long that took."
                       : "Whole runs are compared, however long they took.";
        case Basis::cut:
            return "Amounts are as recorded, and do not compare: --from cuts less work off a slower run.";
        case Basis::second:
            return fmt::format("Equal times are compared: amounts are for {} of recording.",
                               duration_words(comparison.after.duration));
        case Basis::mixed:
            return "Amounts are as recorded, though some inputs cover a whole run and some a chosen time.";
        case Basis::unknown:
            break;
    }
    return comparison.lengths_differ()
               ? "Amounts are as recorded. If the lengths of the recordings were chosen, give --per second."
               : "Amounts are as recorded, so the inputs should cover the same work or the same time.";
}

std::string outcome_text(const Comparison& comparison, const GateVerdict& verdict) {
    const std::string limit = fmt::format("{:g}%", verdict.percent);
    // Rounded up, so that it never reads the same as a limit that it is above.
    const std::string visible = fmt::format("{:.1f}%", std::ceil(1000 * comparison.visible_growth) / 10);
    switch (verdict.outcome) {
        case GateOutcome::passed:
            return fmt::format("The gate passed: nothing grew by more than {} and than its noise.", limit);
        case GateOutcome::passed_roughly:
            if (comparison.total.before == 0) {
                return "The gate passed, but only since the samples are too few to tell from chance: there "
                       "had been none.";
            }
            return fmt::format(
                "The gate passed, but its limit of {} is within the noise: the total must grow by "
                "{} to be seen.",
                limit, visible);
        case GateOutcome::too_noisy:
            return fmt::format(
                "The gate cannot judge: there are too few samples, or the runs differ too much. "
                "The total must grow by {} to be seen.",
                visible);
        case GateOutcome::lacks_counts:
            return "The gate cannot judge: an input does not say how many samples its sums are of.";
        case GateOutcome::mixed_basis:
            return "The gate cannot judge: some inputs cover a whole run, and some a chosen time.";
        case GateOutcome::cut_runs:
            return "The gate cannot judge: --from cuts whole runs by the clock, and so leaves more of the "
                   "work of a slower run.";
        case GateOutcome::unknown_basis:
            return fmt::format(
                "The gate cannot judge: the recordings last {} and {}, and do not say whether they cover the "
                "same work or a chosen time. The verdict depends on which.",
                duration_words(comparison.before.duration), duration_words(comparison.after.duration));
        case GateOutcome::failed:
            break;
    }
    const Regression& first = verdict.regressions.front();
    const size_t more = verdict.regressions.size() - 1;
    return fmt::format("The gate failed: {}{} ({}){} grew by more than {} and than the noise.",
                       first.is_of_latency() ? "the mean latency of " : "",
                       first.method.empty() ? "the total" : printable(first.method),
                       growth_text(first.amount),
                       more == 0 ? "" : fmt::format(" and {} method{}", more, more > 1 ? "s" : ""), limit);
}

}  // namespace

std::string amount_text(double amount, const Metric& metric) {
    return std::apply(short_amount, as_weight(amount, metric));
}

std::string growth_text(const Difference& difference) {
    if (!difference.is_any()) {
        return "0%";
    }
    return difference.before == 0
               ? "new"
               : (difference.change() < 0 ? "-" : "+") + rounded_percent(std::abs(difference.growth()));
}

std::string side_name(const Side& side) {
    const size_t more = side.names.size() - 1;
    return side.names.front() +
           (more == 0 ? "" : fmt::format(" and {} more run{}", more, more > 1 ? "s" : ""));
}

std::string side_text(const Side& side) {
    return fmt::format(
        "{} ({}{}{})", printable(side_name(side)),
        amount_and_unit(side.recorded, {"", side.recorded_unit, side.profile.metrics()[0].decimals}),
        side.duration.count() > 0 ? " in " + duration_words(side.duration) : "",
        side.names.size() > 1 ? " on average" : "");
}

std::string total_text(const Comparison& comparison) {
    const Difference& total = comparison.total;
    const std::string verdict = total.is_beyond_noise()  ? ratio_words(comparison)
                                : comparison.has_noise() ? "within the noise"
                                                         : "the same";
    return fmt::format(
        "{}, from {} to {} ({}{})", verdict, amount_text(total.before, comparison.metric),
        amount_and_unit(total.after, comparison.metric), growth_text(total),
        total.noise > 0 && total.before > 0 ? ", noise " + rounded_percent(total.noise / total.before) : "");
}

std::vector<std::string> basis_notes(const Comparison& comparison) {
    std::vector<std::string> notes{basis_sentence(comparison)};
    if (comparison.is_converted_to_time) {
        notes.emplace_back(
            "The inputs were sampled at different rates, so their samples are weighed by time.");
    }
    if (comparison.lacks_counts) {
        notes.emplace_back(
            "An input does not say how many samples its sums are of, so the noise may be far larger than "
            "shown.");
    }
    return notes;
}

std::string visibility_note(const Comparison& comparison) {
    if (comparison.visible_growth == 0) {
        return {};
    }
    return fmt::format("To be seen, the total must grow by {}, and a method with a tenth of it by {}.",
                       rounded_percent(comparison.visible_growth),
                       rounded_percent(comparison.visible_growth_of_tenth));
}

bool stands_out(const Change& change, const DiffOptions& options) {
    return change.amount.is_beyond_noise() || shown_difference(change, options).is_beyond_noise();
}

bool stands_out(const MethodChange& method, const Comparison& comparison, const DiffOptions& options) {
    return stands_out(method.self, options) ||
           (!comparison.is_of_leaves && stands_out(method.total, options));
}

bool has_findings(const Comparison& comparison, const DiffOptions& options) {
    return comparison.total.is_beyond_noise() ||
           std::ranges::any_of(
               comparison.methods,
               [&](const MethodChange& method) { return stands_out(method, comparison, options); }) ||
           std::ranges::any_of(comparison.latencies, &Difference::is_beyond_noise, &LatencyChange::mean);
}

std::vector<std::string> picture_findings(const Comparison& comparison, const DiffOptions& options) {
    if (comparison.methods.empty()) {
        return {};
    }
    std::vector<std::string> sentences = basis_notes(comparison);
    const bool is_quiet = comparison.has_noise() && !has_findings(comparison, options);
    sentences.insert(sentences.begin(),
                     fmt::format("{}Total: {}.", is_quiet ? "There is no change beyond noise. " : "",
                                 total_text(comparison)));
    if (std::string note = visibility_note(comparison); !note.empty()) {
        sentences.push_back(std::move(note));
    }
    if (options.fail_above) {
        sentences.push_back(verdict_text(comparison, gate_verdict(comparison, *options.fail_above)));
    }
    return sentences;
}

std::string verdict_text(const Comparison& comparison, const GateVerdict& verdict) {
    return outcome_text(comparison, verdict) +
           (verdict.is_blind_to_throughput
                ? " Amounts are per second, so a program that is always busy passes however slow it gets."
                : "");
}

std::string verdict_fix(const GateVerdict& verdict) {
    if (verdict.is_blind_to_throughput) {
        return "Record a fixed amount of work to its end, or keep the load fixed and below the program's "
               "limit.";
    }
    switch (verdict.outcome) {
        case GateOutcome::passed_roughly:
        case GateOutcome::too_noisy:
            return "Give more runs with --before and --after, or record more samples.";
        case GateOutcome::lacks_counts:
            return "Give several runs with --before and --after, or recordings that have their times.";
        case GateOutcome::mixed_basis:
            return "Record all in the same way, or choose with --per run or --per second.";
        case GateOutcome::cut_runs:
            return "Leave out --from, and choose the measured code with --include. Or give --per second if "
                   "the load is steady, or --per run.";
        case GateOutcome::unknown_basis:
            return "Give --per run if each covers the same work, or --per second if their lengths were "
                   "chosen.";
        case GateOutcome::passed:
        case GateOutcome::failed:
            break;
    }
    return {};
}

}  // namespace perf_java

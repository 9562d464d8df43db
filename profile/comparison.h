#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "profile/merge.h"
#include "profile/noise.h"

/// What `diff` finds, before any format spells it.
namespace perf_java {

/// What makes the two sides' amounts comparable.
enum class Basis : uint8_t {
    /// Each recording covers the same work, however long that took.
    run,
    /// Each covers a time that someone chose. Amounts are scaled to the later side's mean duration.
    second,
    /// The inputs do not say. Amounts are as recorded.
    unknown,
    /// Some cover a whole run and some a chosen time. Amounts are as recorded.
    mixed,
    /// Whole runs have lost their first seconds, which hold less of the work of a slower run. Amounts are as
    /// recorded.
    cut,
};

/// How far one run of a program can be from the next on a shared host, whatever the number of samples.
constexpr double usual_drift = 0.2;

struct ComparisonOptions {
    /// By default, what the inputs say.
    std::optional<Basis> basis;
    /// By default `usual_drift`, or none for exact counts.
    std::optional<double> drift;
    /// An input covered a whole run until its start was cut off.
    bool has_cut_runs = false;
    /// A verdict is wanted, which may need `Comparison::per_second`.
    bool is_for_gate = false;
};

struct Side {
    std::vector<std::string> names;
    /// The mean of the runs, on the comparison's basis. Its info has the faults of all.
    Profile profile{};
    /// The means of a run as it was recorded. The duration is 0 unless every run has one.
    double recorded = 0;
    std::string recorded_unit;
    std::chrono::nanoseconds duration{};
};

/// A method's self or total.
struct Change {
    Difference amount;
    /// Of the side's total, from 0 to 1.
    Difference share;
};

struct MethodChange {
    std::string name;
    Change self;
    Change total;
};

/// Of one overload whose calls were timed in every run. Times are in nanoseconds.
struct LatencyChange {
    std::string label;
    Difference mean;
    double p99_before = 0;
    double p99_after = 0;
    double calls_before = 0;
    double calls_after = 0;
};

struct Comparison {
    Side before;
    Side after;
    /// Of every amount here. These have their decimals applied.
    Metric metric;
    Basis basis = Basis::unknown;
    bool has_cut_runs = false;
    double drift = 0;
    /// The sides were sampled at different rates, so their samples have been turned into time.
    bool is_converted_to_time = false;
    /// Nothing is known of the noise but the drift: an input has only sums, and each side is one run.
    bool lacks_counts = false;
    /// A method's total says nothing about the method, as with counted calls.
    bool is_of_leaves = false;

    Difference total;
    /// The least growth that would be beyond the noise: of the total, and of a method that has a tenth of it.
    /// 0 if there was nothing before.
    double visible_growth = 0;
    double visible_growth_of_tenth = 0;
    /// By name.
    std::vector<MethodChange> methods;
    std::vector<LatencyChange> latencies;

    /// For the gate, if the basis is unknown and the lengths differ: the other way to read the inputs.
    std::shared_ptr<const Comparison> per_second;

    /// Both durations are known, and are over 5% apart.
    bool lengths_differ() const {
        const auto [shorter, longer] = std::minmax(before.duration, after.duration);
        return shorter.count() > 0 && longer - shorter > shorter / 20;
    }
    bool has_noise() const { return visible_growth > 0 || total.noise > 0; }
};

/// Each side has one or more spelled runs, best read with `Detail::times`. Throws if their units differ.
///
/// For equal programs, the chance that any amount grows beyond its noise is under 1 in 100, however many
/// methods there are.
Comparison compare_runs(std::span<const NamedProfile> before, std::span<const NamedProfile> after,
                        const ComparisonOptions& options = {});

/// For pictures of what was not sampled, such as heaps. It has the sides and their totals, and no methods.
Comparison exact_comparison(NamedProfile before, NamedProfile after);

/// For a frame that holds a part of a method. Its change is beyond the noise if it is larger than this times
/// the root of the sum of its two sides. Infinite if the whole method's change is within the noise.
double noise_per_root(const Difference& method);

}  // namespace perf_java

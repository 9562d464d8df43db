#pragma once

#include <tsl/robin_map.h>

#include <array>

#include "profile/profile_info.h"
#include "profile/stack_tables.h"

namespace perf_java {

/// What the scheduler had a thread do. Only the events that measure waits know it.
enum class RunState : uint8_t {
    unknown,
    running,
    /// It could have run, and waited for a processor.
    ready,
    waiting,
    /// What a wait has been found to be, for a sample that has since lost the frames that show it.
    blocked,
    at_work,
    idle,
};

/// It holds up to 49 days.
using Age = std::chrono::duration<uint32_t, std::milli>;

struct Sample {
    StackId stack = empty_stack;
    ThreadId thread = 0;
    std::chrono::nanoseconds time{};
    /// A wait lasts from its time for this long, and its nanoseconds are spread evenly over that.
    std::chrono::nanoseconds length{};
    RunState state = RunState::unknown;
    /// It is one call that `--slower-than` has kept, from its `time` and for its `length`.
    bool is_slow_call = false;
    /// How long before a collection an object that survived it was allocated. Zero for any other sample.
    Age age{};
    /// The longest of the sample's calls, which are all of one `latency_class`. Zero if they were not timed,
    /// and for any other event.
    std::chrono::nanoseconds latency{};
};

/// Where a timeline cannot show just when a thread waited, it is at most this far off.
constexpr std::chrono::nanoseconds timeline_resolution = std::chrono::milliseconds{100};

/// How much of each sample a profile keeps.
enum class Detail : uint8_t {
    /// Samples with the same stack, thread and state are added up, so memory does not grow with their number.
    /// Calls are added up by their `latency_class`. Survivors, which have an age, and slow calls stay apart.
    totals,
    /// Every sample in its order, for input that has no times.
    order,
    /// Every sample, with its time.
    times,
};

/// The weighed samples of one event: a track of a Recording, and what filters and writers take.
class Profile : public StackTables {
public:
    /// The first metric is the weight that views show.
    explicit Profile(std::vector<Metric> metrics = {{"samples", "samples"}}, Detail detail = Detail::totals,
                     StackTables tables = {});

    /// Takes one value for each metric. Throws if a metric's total would pass 2^64.
    void add(const Sample& sample, std::span<const uint64_t> values);
    void add(const Sample& sample, uint64_t weight) { add(sample, std::span{&weight, 1}); }
    /// For a sampler's track, whose metrics are the period and, before or after it, maybe the count of
    /// samples.
    void add_period(const Sample& sample, uint64_t period) {
        const bool counts_first = metrics_[0].unit == "samples";
        const std::array values{counts_first ? 1 : period, counts_first ? period : 1};
        add(sample, std::span{values}.first(metrics_.size()));
    }

    /// Makes an `add` that follows soon faster.
    void prefetch(const Sample& sample) const { sample_ids_.prefetch(key_of(sample)); }

    /// The same tables and info, without samples.
    Profile emptied(std::vector<Metric> metrics, Detail detail) const;

    std::span<const Sample> samples() const { return samples_; }
    const std::vector<Metric>& metrics() const { return metrics_; }
    Detail detail() const { return detail_; }
    std::span<const uint64_t> values(size_t sample) const {
        return std::span{values_}.subspan(sample * metrics_.size(), metrics_.size());
    }
    uint64_t weight(size_t sample) const { return values_[sample * metrics_.size()]; }
    uint64_t total(size_t metric = 0) const { return totals_[metric]; }

    ProfileInfo info;

private:
    static uint64_t key_of(const Sample& sample) {
        return pack_ids(sample.stack, sample.thread << 3 | static_cast<uint32_t>(sample.state));
    }

    std::vector<Metric> metrics_;
    Detail detail_;
    std::vector<Sample> samples_;
    std::vector<uint64_t> values_;
    std::vector<uint64_t> totals_;
    /// For `Detail::totals`: by stack, thread and state, and for timed calls by that and their class.
    IdIndex sample_ids_;
    tsl::robin_map<std::pair<uint64_t, uint64_t>, uint32_t, IdHash> call_sample_ids_;
};

/// The profiles of events that were recorded together. There is at least one. They share their tables and
/// their clock, and have the same start and duration.
using Tracks = std::span<const Profile>;

}  // namespace perf_java

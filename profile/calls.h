#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

/// The sums behind the tables of a `calls` track. Its samples are about their stack's leaf alone: the frames
/// above that are only callers, whose own calls are other samples or were not counted.
namespace perf_java {

/// Where a track has each of the event's metrics. `--metric` reorders them, and HPROF has only the first two.
struct CallMetrics {
    size_t calls = 0;
    std::optional<size_t> self_time;
    std::optional<size_t> total_time;
    std::optional<size_t> latency;
};

/// Nothing for a track of another event.
std::optional<CallMetrics> call_metrics(const Profile& profile);

inline bool counts_calls(const Profile& profile) {
    return call_metrics(profile).has_value();
}

/// Whether the first metric is the number of calls. A sum over the stacks that hold a method is then not the
/// number of its calls, as it is its time under `self_time`.
inline bool is_weighed_by_calls(const Profile& profile) {
    const std::optional<CallMetrics> metrics = call_metrics(profile);
    return metrics && metrics->calls == 0;
}

/// Whether the metric holds the time of a call again in that of each instrumented caller. Its sum over
/// several methods then means nothing, and neither does a flame graph of it.
bool overlaps_callees(const Profile& profile, size_t metric);

/// How long some calls took, in nanoseconds. All is 0 while there are none.
class Latencies {
public:
    /// The calls are of one `latency_class`.
    void add(uint64_t calls, uint64_t sum, uint64_t longest);

    uint64_t count() const { return all_.calls; }
    uint64_t mean() const { return all_.mean(); }
    uint64_t longest() const { return longest_; }
    /// The mean of the class of the first call that `percent` of all are no longer than.
    uint64_t percentile(uint32_t percent) const;
    /// As if each call took the mean of its class.
    double variance() const;

private:
    struct Sum {
        uint64_t calls = 0;
        uint64_t time = 0;

        uint64_t mean() const { return calls == 0 ? 0 : time / calls; }
    };

    std::map<uint32_t, Sum> classes_;
    Sum all_;
    uint64_t longest_ = 0;
};

struct CallerCalls {
    /// Empty for the calls that begin a stack.
    std::string_view name;
    uint64_t calls = 0;
};

/// One overload of a method.
struct MethodCalls {
    std::string_view name;
    std::string_view descriptor;
    /// The name, with the descriptor if another overload was called too.
    std::string label;
    /// Of the first metric.
    uint64_t weight = 0;
    uint64_t calls = 0;
    uint64_t self_time = 0;
    uint64_t total_time = 0;
    /// Of those calls that were timed.
    Latencies latencies;
    /// The most frequent first.
    std::vector<CallerCalls> callers;
};

/// The leaves of a spelled track, by falling weight. Empty unless it `counts_calls`.
std::vector<MethodCalls> method_calls(const Profile& profile);

/// Longest first.
std::vector<Sample> slow_calls(const Profile& profile);

}  // namespace perf_java

#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// A method, a caller or a thread, and its weight. The texts last as long as the samples that it came from.
struct TopRow {
    std::string_view name;
    uint64_t self = 0;
    /// Of a method whose calls are counted, `self` is their number and this is their self time.
    uint64_t total = 0;
    /// Of a method: the kind under which it weighed most in its latest stretch.
    FrameKind kind = FrameKind::label;
    /// Of a thread.
    /// Virtual threads have a row for each pool, with a number below -1.
    int64_t tid = -1;
    std::string_view hottest;
};

/// The samples of the last so many seconds. They are kept in stretches, each with its own names, and the
/// oldest go, so memory stays flat. A copy is cheap and does not change with the original.
class RecentSamples {
public:
    explicit RecentSamples(std::chrono::nanoseconds window) : window_{window} {}

    /// `stretch` covers the time `length`, from the end of the one before.
    void add(Profile stretch, std::chrono::nanoseconds length);
    void clear();

    std::chrono::nanoseconds length() const { return length_; }
    const Metric& metric() const { return metric_; }
    bool counts_calls() const { return counts_calls_; }
    uint64_t total() const;
    /// Such as `&ProfileInfo::lost_samples`.
    uint64_t count(uint64_t ProfileInfo::* counter) const;

    /// None of these is in any order.
    std::vector<TopRow> methods() const;
    std::vector<TopRow> threads() const;
    std::vector<TopRow> callers_of(std::string_view method) const;
    /// The methods in which a row of `threads` ended its stacks.
    std::vector<TopRow> leaves_of(const TopRow& thread) const;

private:
    struct Stretch;

    std::chrono::nanoseconds window_;
    std::chrono::nanoseconds length_{};
    Metric metric_{"samples", "samples"};
    bool counts_calls_ = false;
    std::deque<std::shared_ptr<const Stretch>> stretches_;
};

}  // namespace perf_java

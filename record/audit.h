#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>

#include "record/record_options.h"
#include "stacks/sample_source.h"

namespace perf_java {

/// Holds the samples of each JVM against the kernel's own count of its CPU time or its page faults.
///
/// Every sampler has blind spots: threads that end before their first sample, time in the kernel, full
/// buffers. Leaving those out would overstate all that was seen, so the difference goes into the profile. One
/// that chance explains does not.
class Audit {
public:
    using AddUnsampled = std::function<void(pid_t pid, uint64_t time, uint64_t weight)>;

    /// `source` must outlive the audit. For an event that the kernel does not count so, it does nothing.
    Audit(const RecordOptions& options, const SourceInfo& source, AddUnsampled add);

    /// From now on, unless it is there already.
    void add_process(pid_t pid);
    void remove_process(pid_t pid) { accounts_.erase(pid); }
    void count(const RawSample& sample, uint64_t time);

    /// Takes the kernel's counts.
    void read();
    /// The same, as often as costs next to nothing.
    void read_if_due();
    /// Call it when all samples up to `time` have been counted.
    void compare_until(std::chrono::nanoseconds time);

private:
    struct Reading {
        uint64_t time = 0;
        uint64_t count = 0;
    };
    struct Account {
        /// What the sums below begin with.
        Reading first;
        /// Those that the samples have not reached yet.
        std::deque<Reading> readings;
        uint64_t compared_until = 0;
        uint64_t sampled = 0;
        uint64_t sample_count = 0;
        uint64_t unsampled = 0;
    };

    std::optional<Reading> reading_of(pid_t pid) const;
    void compare(pid_t pid, Account& account, const Reading& reading);

    Tally tally_;
    /// The weight of one sample of CPU time.
    uint64_t interval_;
    const SourceInfo& source_;
    AddUnsampled add_;
    std::map<pid_t, Account> accounts_;
    std::chrono::nanoseconds next_reading_{};
};

}  // namespace perf_java

#pragma once

#include <list>

#include "record/samplers/native/live_memory.h"

namespace perf_java {

/// Adds what is still in use to the profiles of what some JVMs have allocated, period by period.
///
/// An allocation counts in one period. That is its own, unless it is too young at that period's end to be
/// told from one that is about to be freed.
class LiveProfile {
public:
    /// They are put before the two metrics of a profile.
    explicit LiveProfile(std::vector<Metric> metrics) : metrics_{std::move(metrics)} {}

    LiveMemory& add_jvm(BlockSlots& slots) { return jvms_.emplace_back(slots); }
    /// All that it has in use now counts, and its slots are not looked at again.
    void end_jvm(LiveMemory& jvm);

    /// `allocated` must have the tables of this period's samples. What is later than `until` is too young.
    Profile with_live(const Profile& allocated, std::chrono::nanoseconds until);
    /// Forgets what the last `with_live` has counted.
    void begin_period();

private:
    std::vector<Metric> metrics_;
    std::list<LiveMemory> jvms_;
    std::vector<LiveMemory::Allocation> left_at_end_;
    /// From the last `with_live`.
    StackTables tables_;
    std::chrono::nanoseconds counted_until_{};
    /// Of the samples that are carried over. A profile that has been given away may be changed by its writer.
    StackTables carried_tables_;
};

}  // namespace perf_java

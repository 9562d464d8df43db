#pragma once

#include <map>
#include <set>
#include <tuple>

#include "formats/jfr/event_plans.h"
#include "formats/jfr/survey.h"

namespace perf_java::jfr {

/// Takes out of the JVM's jdk.ObjectAllocationSample events what was allocated before the recording.
class FirstAllocations {
public:
    /// Call it for each chunk in turn, before its events are weighed. `plan` is that of the samples.
    void review(Survey& survey, const EventPlan& plan);
    /// The bytes to count for a sample of that chunk, given its own fields.
    uint64_t weight_of(uint64_t thread, uint64_t ticks, uint64_t weight);

    /// Of one sample. Ordered by time within a thread.
    struct Sampled {
        uint64_t thread = 0;
        uint64_t ticks = 0;
        uint64_t weight = 0;

        auto operator<=>(const Sampled&) const = default;
    };

    /// What is known of one JVM since the start of a recording. Threads go by their keys, which last.
    struct History {
        int64_t end_nanoseconds = 0;
        /// What each thread that was there at the start had allocated by then. Empty if the file lacks that.
        std::map<uint64_t, uint64_t> earlier_bytes;
        uint64_t earlier_ticks = 0;
        /// The threads that have had a sample, or are known to have started in the recording.
        std::set<uint64_t> settled;
    };

private:
    std::map<int32_t, History> histories_;
    std::map<Sampled, uint64_t> corrections_;
};

}  // namespace perf_java::jfr

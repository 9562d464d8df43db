#pragma once

#include <chrono>
#include <map>

#include "jit/method.h"
#include "profile/copier.h"

namespace perf_java {

/// Whether a thread that waits for a lock within this method has nothing to do in any case: it asks a pool
/// for its next task, or takes back the lock of a condition or of `Object.wait`.
bool waits_for_work(const Method& method);

/// Joins the beginnings and ends of waits for locks into samples with a length, whose values are the delay
/// and the number of contentions.
///
/// A thread that wakes and loses the lock to another parks again, and the agent tells that as a wait that
/// resumes the last. So a wait that has ended is held back for a moment, in case it goes on.
class AgentWaits {
public:
    struct Wait {
        Sample sample;
        /// How many it stands for.
        uint64_t weight = 1;
        /// Its contention is counted with an earlier part.
        bool is_resumed = false;
    };

    void begin(uint64_t id, Wait wait);
    /// A wait without a length counts for nothing.
    void end(uint64_t id, std::chrono::nanoseconds time, Profile& profile);
    /// Adds the waits that ended before this time.
    void settle(std::chrono::nanoseconds time, Profile& profile);

    /// Adds the waits that have not ended, up to `time`.
    void add_open(std::chrono::nanoseconds time, Profile& profile) const;
    /// Lets them go on from `time` in the next profile. Those that have ended must be settled.
    void carry_over(std::chrono::nanoseconds time, Copier& copier);

private:
    std::map<uint64_t, Wait> open_;
    /// The last of each thread.
    std::map<ThreadId, Wait> ended_;
};

}  // namespace perf_java

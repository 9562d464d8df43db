#pragma once

#include <functional>
#include <map>
#include <string>

#include "stacks/raw_records.h"

namespace perf_java {

/// The time that one process's threads spend off a processor, found by looking at them in rounds. No blocked
/// thread is signalled.
///
/// A thread's `schedstat` says how long it has run and how long it has waited for a processor, and the rest
/// is time blocked. So the sums are exact. Each part goes to the stacks of the looks before and after it that
/// find the thread blocked, and a look meets a wait in proportion to its length. A thread that has not run
/// needs no new look.
///
/// The time between two rounds counts as part of a single wait only if the thread did not run, or ran once
/// between rounds that were close together. Otherwise it is a sum of unknown waits.
class PolledWaits {
public:
    struct Sinks {
        std::function<std::string(pid_t tid)> locate;
        std::function<void(const LookRecord&)> look;
        std::function<void(const RawRecord&)> give;
    };

    /// Throws if the kernel does not keep those figures.
    PolledWaits(pid_t pid, Sinks sinks);

    void look_at_all();
    /// Gives the time of the waits that are open, up to the last round.
    void settle();

private:
    struct Times {
        int64_t blocked = 0;
        int64_t preempted = 0;
        /// How often it has got a processor.
        int64_t runs = 0;
    };
    struct Polled {
        /// Their sums start from an arbitrary moment.
        Times credited;
        /// Of the wait that was looked at last, as far as it is known to have lasted.
        int64_t blocked = 0;
        uint64_t seen = 0;
        int64_t runs = 0;
        /// Where the blocked time that is credited next lies on the clock.
        uint64_t placed_until = 0;
        /// Empty unless the thread was blocked then.
        std::string schedstat_at_look;
        /// The agent's thread, if only it can look. Its waits are left out.
        bool is_ours = false;
    };

    static Times times_in(const std::string& schedstat, uint64_t now);
    Polled first_seen(const std::string& schedstat) const;
    void credit_sum(pid_t tid, Polled& thread, int64_t blocked, uint64_t from, uint64_t to);
    std::string read_schedstat(pid_t tid) const;
    void look_at(pid_t tid, uint64_t now);
    void credit_open_wait(pid_t tid, Polled& thread);

    pid_t pid_;
    Sinks sinks_;
    std::map<pid_t, Polled> threads_;
    uint64_t last_round_ = 0;
};

}  // namespace perf_java

#pragma once

#include <functional>
#include <map>
#include <set>

#include "record/samplers/bpf/program.h"
#include "stacks/raw_records.h"

namespace perf_java {

/// The waits that have not ended, of which the BPF program has only the start.
///
/// Their stacks are read from outside, early, since the JVM may be gone by their end. When a profile is taken
/// they are credited up to then, and their samples later weigh only the rest.
class OpenWaits {
public:
    /// The program thins no wait that is longer, so none that has been credited in part.
    static constexpr uint64_t longest_thinned = longest_thinned_wait;

    struct Sinks {
        std::function<void(const LookRecord&)> look;
        std::function<void(const RawRecord&)> give;
    };

    /// The threads that `idle_process` has now count as blocked since `begin`, until the program sees them.
    OpenWaits(const BpfProgram& program, uint32_t subscription, uint64_t begin,
              std::optional<pid_t> idle_process, Sinks sinks);

    /// Looks at some of the long waits. Call it often: it takes a small share of the time.
    void look_at_some();
    /// With `is_final`, the recording ends now, however long the looks take.
    void settle(bool is_final);
    /// Takes off a sample what has been credited, and what came after the end. False if nothing is left.
    bool clip(SnapshotHead& head);

private:
    struct Wait {
        pid_t pid = -1;
        uint64_t credited_until = 0;
        uint64_t last_seen = 0;
        uint64_t first_missed = 0;
        bool is_looked_at = false;
    };
    /// A thread, and when its wait began.
    using WaitId = std::pair<pid_t, uint64_t>;

    void scan(uint64_t least_length);
    void look_until(uint64_t deadline);

    const BpfProgram& program_;
    uint32_t subscription_;
    uint64_t begin_;
    pid_t idle_process_;
    Sinks sinks_;
    std::set<pid_t> unseen_threads_;
    std::map<WaitId, Wait> waits_;
    uint64_t end_ = UINT64_MAX;
    uint64_t last_scan_ = 0;
    uint64_t next_scan_ = 0;
};

}  // namespace perf_java

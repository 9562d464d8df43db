#pragma once

#include "record/samplers/snapshot_feed.h"

namespace perf_java {

/// A JVM whose agent samples it with timers, for as long as this object lives.
class TimedJvm : public SnapshotFeed {
public:
    TimedJvm(const Jvm& jvm, Fd connection, std::chrono::nanoseconds interval, SnapshotInbox& inbox);

    /// The text of the thread's file `syscall` under /proc, from the agent if we may not read it.
    std::string locate(pid_t tid);

private:
    bool asks_agent_ = false;
};

}  // namespace perf_java

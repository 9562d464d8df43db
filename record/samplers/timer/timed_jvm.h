#pragma once

#include <thread>

#include "attach/find/jvm.h"
#include "attach/load/agent_connection.h"
#include "os/outer_thread_ids.h"
#include "os/shared_memory.h"
#include "protocol/snapshot_ring.h"
#include "record/samplers/snapshot_inbox.h"

namespace perf_java {

/// Takes the snapshots out of a SnapshotRing. The JVM can write anything there, so nothing is trusted.
/// False if the ring is damaged.
bool drain_snapshot_ring(SnapshotRing& ring, size_t capacity, uint64_t& position,
                         const std::function<void(Snapshot)>& take);

/// A JVM whose agent samples it with timers, for as long as this object lives.
class TimedJvm {
public:
    /// Sends the request. A thread then puts the snapshots into `inbox`, with the thread ids that the JVM
    /// sees.
    TimedJvm(const Jvm& jvm, Fd connection, std::chrono::nanoseconds interval, SnapshotInbox& inbox);

    /// Throws the agent's refusal.
    void await_start();
    /// False once the JVM has ended. Throws if the agent has given up.
    bool is_sampled();
    /// Returns when the last snapshots are in the inbox.
    void stop();
    void hurry(bool is_wanted) { is_hurried_ = is_wanted; }
    void use_heap_paths(const HeapPaths& paths);

    /// Since the last call.
    uint64_t take_lost();

    /// A thread's id in our pid namespace. One that has ended keeps the id that the JVM knew it by.
    pid_t outer_id(pid_t inner) { return outer_ids_.of(inner); }
    /// The text of the thread's file `syscall` under /proc, from the agent if we may not read it.
    std::string locate(pid_t tid);

private:
    SnapshotRing& ring() const { return *reinterpret_cast<SnapshotRing*>(memory_.data()); }
    void keep_drained(const std::stop_token& stop, SnapshotInbox& inbox);

    pid_t pid_;
    OuterThreadIds outer_ids_;
    AgentConnection agent_;
    size_t capacity_;
    Fd file_;
    SharedMemory memory_;
    uint64_t lost_ = 0;
    std::atomic<bool> is_damaged_ = false;
    std::atomic<bool> is_hurried_ = false;
    bool asks_agent_ = false;
    std::jthread drainer_;
};

}  // namespace perf_java

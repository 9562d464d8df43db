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

struct FeedOptions {
    AgentRequest request;
    /// In whole pages.
    size_t capacity = 0;
    size_t bytes_after_ring = 0;
    /// Between two times that the ring is emptied.
    std::chrono::nanoseconds longest_pause = SnapshotInbox::round_time;
    /// While more wait to be walked, the ring is left to fill, for an agent that then samples less.
    size_t most_waiting_bytes = SIZE_MAX;

    size_t file_bytes() const { return capacity + SnapshotRing::overhead + bytes_after_ring; }
};

/// The snapshots that a JVM's agent takes for us, for as long as this object lives.
class SnapshotFeed {
public:
    /// Sends the request. A thread then puts the snapshots into `inbox`, with the thread ids that the JVM
    /// sees.
    SnapshotFeed(const Jvm& jvm, Fd connection, const FeedOptions& options, SnapshotInbox& inbox);

    /// Throws the agent's refusal.
    void await_start();
    /// False once the JVM has ended. Throws if the agent has given up.
    bool is_sampled();
    /// Returns when the last snapshots are in the inbox.
    void stop();
    void hurry(bool is_wanted) { is_hurried_ = is_wanted; }
    void use_heap_paths(const HeapPaths& paths);

    /// It lasts as long as this object, even if the JVM does not.
    void* after_ring() const { return memory_.data() + SnapshotRing::overhead + options_.capacity; }

    /// Since the last call.
    uint64_t take_lost();

    /// A thread's id in our pid namespace. One that has ended keeps the id that the JVM knew it by.
    pid_t outer_id(pid_t inner) { return outer_ids_.of(inner); }

protected:
    pid_t pid_;
    OuterThreadIds outer_ids_;
    AgentConnection agent_;

private:
    SnapshotRing& ring() const { return *reinterpret_cast<SnapshotRing*>(memory_.data()); }
    void keep_drained(const std::stop_token& stop, SnapshotInbox& inbox);

    const FeedOptions options_;
    Fd file_;
    SharedMemory memory_;
    uint64_t lost_ = 0;
    std::atomic<bool> is_damaged_ = false;
    std::atomic<bool> is_hurried_ = false;
    std::jthread drainer_;
};

}  // namespace perf_java

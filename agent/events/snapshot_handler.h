#pragma once

#include <atomic>
#include <optional>

#include "agent/core/system.h"
#include "protocol/snapshot_ring.h"

/// The signal handler that copies a thread's registers, stack, name and frozen frames into a client's ring,
/// and does nothing else.
///
/// It takes no lock and no memory, and needs a few words of the thread's stack. It reads all through
/// /proc/self/mem, where a bad address is an error and no crash.
namespace perf_java::agent {

/// Where one client's snapshots go. Its address is the value that its timers send.
struct SnapshotOutlet {
    /// Null while it is free.
    std::atomic<SnapshotRing*> ring = nullptr;
    size_t capacity = 0;
    int memory = -1;
    uint64_t interval = 0;
    /// The handlers that may be using it.
    std::atomic<int> users = 0;
};

/// The functions below are for the agent's thread. This one gives null if all outlets are in use.
SnapshotOutlet* free_outlet();
/// Returns once no handler uses it. False if one still does after a second, as when a debugger holds it.
bool close_outlet(SnapshotOutlet& outlet);

/// The signal that has our handler, after installing that if need be. Another handler is never replaced, and
/// one that replaces ours is left alone. Nothing if no signal is free.
std::optional<int> claim_signal();
/// Puts the default back, once no outlet is open.
void release_signal();

}  // namespace perf_java::agent

#pragma once

#include <atomic>
#include <optional>

#include "agent/events/snapshot_writer.h"

/// The handler of the timers' signal, which writes a snapshot of its thread and does nothing else.
namespace perf_java::agent {

/// Where one client's snapshots go. Its address is the value that its timers send.
struct SnapshotOutlet {
    std::atomic<bool> is_open = false;
    SnapshotWriter writer;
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

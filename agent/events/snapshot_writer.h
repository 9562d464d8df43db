#pragma once

#include <sys/types.h>

#include "agent/core/system.h"
#include "protocol/snapshot_ring.h"

namespace perf_java::agent {

/// An entry that has its room in the ring. It must be published, since the client waits for it.
struct DraftEntry {
    SnapshotRing::Entry* entry = nullptr;
    uint64_t position = 0;

    explicit operator bool() const { return entry != nullptr; }
    void publish() const { entry->mark.store(SnapshotRing::mark_of(position), std::memory_order_release); }
};

/// Copies the calling thread's stack, name and frozen frames into one client's ring.
///
/// That takes no lock and no memory, and a few words of the thread's stack, so it may be done in a signal
/// handler or inside malloc. All is read through /proc/self/mem, where a bad address is an error and no
/// crash. It has no destructor, since the JVM's threads go on while `exit` runs those.
struct SnapshotWriter {
    /// These two are for the agent's thread, while no other uses the writer.
    Outcome open(const Descriptor& file, size_t bytes_after_ring = 0);
    void close();

    /// An entry with the time and the thread, and no registers, weight or stack. Nothing unless `spare_bytes`
    /// stay free after it.
    DraftEntry reserve(uint64_t bytes_after_entry = 0, size_t spare_bytes = 0) const;
    /// The same with the stack from `sp` on.
    DraftEntry copy_thread(uint64_t sp, size_t spare_bytes = 0) const;

    void* after_ring() const { return reinterpret_cast<char*>(ring) + SnapshotRing::overhead + capacity; }

    /// Null while it is closed. Then all is 0, so that outlets take no room in the library's file.
    SnapshotRing* ring = nullptr;
    size_t capacity = 0;
    size_t mapped_bytes = 0;
    int memory = 0;
    pid_t process = 0;
    /// The first thread's control block is not on its stack. This address is, above all its frames.
    uint64_t top_of_first_stack = 0;
};

}  // namespace perf_java::agent

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "protocol/allocations.h"
#include "protocol/snapshot.h"

namespace perf_java {

/// Shared memory in which the threads of a JVM leave snapshots for one client.
///
/// The client makes and fills it, so that its pages count against the client's memory limit. A writer takes
/// room by moving `reserved` on, fills its entry, and then marks it. No writer ever waits. An entry that
/// begins near the end runs on into spare bytes, so that it is in one piece.
struct SnapshotRing {
    struct Entry {
        /// `mark_of` its position, once it is whole.
        std::atomic<uint64_t> mark;
        /// From its position to the next entry's.
        uint32_t size;
        /// How many bytes of the stack follow. After those, from a word's boundary on, each chunk has a word
        /// with its size and then its bytes.
        uint32_t stack_bytes;
        SnapshotHead head;
        AllocationNote allocation;
    };

    /// Positions count bytes from the first entry ever.
    alignas(64) std::atomic<uint64_t> reserved;
    /// The snapshots that found no room.
    std::atomic<uint64_t> lost;
    alignas(64) std::atomic<uint64_t> consumed;
    /// The client writes the paths once, and then says so.
    alignas(64) std::atomic<bool> has_paths;
    HeapPaths paths;

    static constexpr size_t largest_entry = sizeof(Entry) + most_stack_bytes + most_chunk_bytes;
    /// The bytes of a mapping that do not count towards its capacity. They are whole pages.
    static constexpr size_t overhead = 4096 + (largest_entry + 4095) / 4096 * 4096;

    /// No earlier entry has left this value anywhere, so used room need not be cleared.
    static constexpr uint64_t mark_of(uint64_t position) { return ~position * 0x9e3779b97f4a7c15; }

    Entry& at(uint64_t position, size_t capacity) {
        return *reinterpret_cast<Entry*>(reinterpret_cast<char*>(this) + 4096 + position % capacity / 8 * 8);
    }
};

}  // namespace perf_java

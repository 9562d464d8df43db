#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// What the agent's hooks tell a client of native memory, in the memory that the two share.
namespace perf_java {

enum class AllocatorCall : uint32_t {
    /// The snapshot is a timer's.
    none,
    malloc,
    calloc,
    realloc,
    posix_memalign,
    aligned_alloc,
    memalign,
    valloc,
    pvalloc,
    mallocx,
    rallocx,
    operator_new,
    operator_new_array,
    mmap,
    mremap,
    /// No sample: the range has been unmapped, moved or mapped over.
    munmap,
};

constexpr std::array<std::string_view, static_cast<size_t>(AllocatorCall::munmap) + 1> allocator_call_names{
    "",        "malloc",  "calloc",  "realloc",      "posix_memalign", "aligned_alloc", "memalign", "valloc",
    "pvalloc", "mallocx", "rallocx", "operator new", "operator new[]", "mmap",          "mremap",   "munmap"};

/// Where a sampled block is in the BlockSlots. It is in use for as long as that slot has this word.
struct BlockTicket {
    uint64_t slot = 0;
    /// 0 if the block is not watched.
    uint64_t word = 0;
};

/// Comes with a snapshot, whose weight is the bytes that it stands for.
struct AllocationNote {
    AllocatorCall call = AllocatorCall::none;
    uint64_t address = 0;
    uint64_t size = 0;
    BlockTicket ticket;

    bool is_of_mapping() const { return call >= AllocatorCall::mmap; }
};

/// The sampled blocks that have not been freed. The agent fills and empties the slots and the client looks at
/// them, so a `free` sends nothing, and none can be lost.
struct BlockSlots {
    static constexpr size_t count = 1 << 19;
    /// The client's word for a block that it no longer cares about.
    static constexpr uint64_t forgotten = 1;

    std::array<std::atomic<uint64_t>, count> words;
    /// The agent's own note of where each block comes from.
    std::array<std::atomic<uint16_t>, count> sites;
};

/// Follows the SnapshotRing in its file, and is followed by the BlockSlots if the request is for live blocks.
struct alignas(4096) AllocationBoard {
    /// The client sets it after it has forgotten blocks, and the agent then frees their slots.
    std::atomic<bool> has_forgotten;
    /// Set once the name is whole.
    std::atomic<bool> has_unhooked_library;
    /// A library whose calls go past the hooks.
    std::array<char, 256> unhooked_library;

    static constexpr size_t bytes(bool is_live) {
        return sizeof(AllocationBoard) + (is_live ? sizeof(BlockSlots) : 0);
    }
    BlockSlots& slots() { return *reinterpret_cast<BlockSlots*>(this + 1); }
};

/// The mean distance between the samples of a call site that allocates little.
constexpr uint32_t default_native_interval = 16 << 10;

}  // namespace perf_java

#pragma once

#include <functional>
#include <map>

#include "profile/profile.h"
#include "protocol/allocations.h"

namespace perf_java {

/// The sampled blocks and mappings of one JVM that have not been freed, for all that is known.
///
/// A block is in use while its slot has its ticket's word. A mapping can be given back in parts, so it is
/// followed as ranges, each of which keeps its share of the sample's weight.
class LiveMemory {
public:
    struct Allocation {
        Sample sample;
        uint64_t bytes = 0;
        uint64_t objects = 0;
        /// Its sample's ids are in the tables of an earlier profile.
        bool is_carried_over = false;
    };

    /// The JVM may write anything to the slots.
    explicit LiveMemory(BlockSlots& slots) : slots_{slots} {}

    /// False if it cannot be watched.
    bool add(const AllocationNote& note, const Allocation& allocation);
    /// It leaves a mapping that was made after `time`, since its news may have overtaken this.
    void unmap(uint64_t address, uint64_t size, std::chrono::nanoseconds time);

    /// Drops the blocks that have been freed, and visits the rest.
    void for_each(const std::function<void(Allocation&)>& visit);
    /// Stops watching what was allocated up to `time`. The agent must then free the slots.
    void forget_until(std::chrono::nanoseconds time);

private:
    struct Block {
        uint64_t word = 0;
        Allocation allocation;
    };
    struct Range {
        uint64_t start = 0;
        Allocation allocation;
    };

    void drop_freed_blocks();

    BlockSlots& slots_;
    /// By the slot.
    std::map<uint64_t, Block> blocks_;
    size_t size_for_next_look_ = 0;
    /// By the end.
    std::map<uint64_t, Range> ranges_;
};

}  // namespace perf_java

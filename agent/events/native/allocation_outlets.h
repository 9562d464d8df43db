#pragma once

#include "agent/events/native/block_table.h"
#include "agent/events/native/site_thinning.h"
#include "agent/events/snapshot_registers.h"
#include "agent/events/snapshot_writer.h"

/// Decides which allocations are sampled, and tells each client of them and of their ends.
///
/// This runs inside every malloc and free of the process: on any thread, in signal handlers, as a thread
/// exits, and in the child of a fork. So it takes no lock and no memory, and keeps errno.
///
/// A block of s bytes is sampled with the chance s / interval, and then stands for `interval` bytes; a larger
/// one always, and for itself. That needs a random number for each call, and no count of bytes. The agent has
/// no thread-local storage, so threads draw from stripes, chosen by their addresses. Two that meet in one may
/// draw the same number, which biases nothing. A call that is not sampled writes only to its stripe.
namespace perf_java::agent {

/// Where one client's samples go.
struct AllocationOutlet {
    std::atomic<bool> is_open = false;
    SnapshotWriter writer;
    std::atomic<uint64_t> interval = 0;
    std::atomic<bool> may_thin = false;
    bool is_live = false;
    /// Until it has sampled one, it need not hear of the ends of mappings.
    std::atomic<bool> has_mappings = false;
    alignas(64) SiteThinning thinning;
    BlockTable blocks;

    AllocationBoard& board() const { return *static_cast<AllocationBoard*>(writer.after_ring()); }
};

struct alignas(64) ThreadStripe {
    std::atomic<uint64_t> random_state = 0;
    /// Its threads that may be using an outlet's shared memory.
    std::atomic<int> visitors = 0;
};

/// What every call reads. It changes only as outlets open and close.
struct alignas(64) OutletSummary {
    std::atomic<uint64_t> shortest_interval = 0;
    /// A bit for each open outlet that is for live blocks.
    std::atomic<unsigned> live_outlets = 0;
};

inline constinit std::array<AllocationOutlet, 4> allocation_outlets;
inline constinit std::array<ThreadStripe, 1024> thread_stripes;
inline constinit OutletSummary outlet_summary;

/// These two are for the agent's thread. `file` is the client's.
Outcome open_allocation_outlet(const Descriptor& file, const AgentRequest& request,
                               AllocationOutlet*& outlet);
/// A thread that is still inside after a second, as under a debugger, keeps the client's memory mapped until
/// an outlet is opened or closed again.
void close_allocation_outlet(AllocationOutlet& outlet);

inline ThreadStripe& own_stripe() {
    return thread_stripes[reinterpret_cast<uint64_t>(__builtin_thread_pointer()) * 0x9e3779b97f4a7c15 >> 54];
}

/// Spread evenly over all 64 bits: a counter, multiplied by a variant of itself and folded.
inline uint64_t draw_lot() {
    std::atomic<uint64_t>& state = own_stripe().random_state;
    const uint64_t count = state.load(std::memory_order_relaxed) + 0x9e3779b97f4a7c15;
    state.store(count, std::memory_order_relaxed);
    const __uint128_t product = __uint128_t{count} * (count ^ 0xd6e8feb86659fd93);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

/// True for the share size / interval of all lots. A lot that wins at one interval wins at every shorter one.
inline bool wins(uint64_t lot, uint64_t size, uint64_t interval) {
    return static_cast<uint64_t>(__uint128_t{lot} * interval >> 64) < size;
}

/// Whether any outlet may want it.
inline bool may_sample(uint64_t lot, uint64_t size) {
    const uint64_t interval = outlet_summary.shortest_interval.load(std::memory_order_relaxed);
    return interval != 0 && wins(lot, size, interval);
}

inline bool may_be_watched(uint64_t address) {
    for (unsigned rest = outlet_summary.live_outlets.load(std::memory_order_relaxed); rest != 0;
         rest &= rest - 1) {
        if (allocation_outlets[std::countr_zero(rest)].blocks.may_have(address)) {
            return true;
        }
    }
    return false;
}

struct SeenAllocation {
    AllocatorCall call;
    /// The allocator's, which the snapshot begins in.
    uint64_t function;
    CallSite site;
    uint64_t address;
    uint64_t size;
};

/// Before the block is given to the program.
void offer_allocation(const SeenAllocation& allocation, uint64_t lot);
/// Before the block is given back to the allocator.
void note_free(uint64_t address);

/// For `realloc`, of which it is known only afterwards whether it has freed the block.
using BlockTickets = std::array<BlockTicket, allocation_outlets.size()>;
BlockTickets find_tickets(uint64_t address);
void note_free(const BlockTickets& tickets);

/// `time` is from before the call, when no other thread can have been given the range.
void note_unmapped(uint64_t address, uint64_t size, Time time);

}  // namespace perf_java::agent

#include "agent/events/native/allocation_outlets.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "agent/core/guard.h"

namespace perf_java::agent {
namespace {

/// While it lives, an outlet that is seen to be open keeps its memory.
class OutletVisit {
public:
    OutletVisit() { ++stripe_.visitors; }
    OutletVisit(const OutletVisit&) = delete;
    OutletVisit& operator=(const OutletVisit&) = delete;
    ~OutletVisit() {
        --stripe_.visitors;
        errno = saved_errno_;
    }

private:
    ThreadStripe& stripe_ = own_stripe();
    const int saved_errno_ = errno;
};

/// The child of a fork has the hooks and the shared memory too, and its blocks are not the JVM's.
bool is_own_process(const AllocationOutlet& outlet) {
    return getpid() == outlet.writer.process;
}

/// A ring or a table that fills up gets fewer samples, which unlike lost ones leave the sums right.
unsigned doublings_for_room(const AllocationOutlet& outlet, const SiteThinning::Site& site, unsigned usual) {
    const SnapshotRing& ring = *outlet.writer.ring;
    const uint64_t consumed = ring.consumed;
    const uint64_t of_ring = (ring.reserved - consumed) * 32 / outlet.writer.capacity;
    const uint64_t of_table = outlet.blocks.size() * 32 / BlockSlots::count;
    // Each is in thirty-seconds, and gives one more for each of the eight after `first`.
    const auto past = [](uint64_t filled, uint64_t first) -> unsigned {
        return std::clamp(filled, first, first + 8) - first;
    };
    return std::max({usual + std::min(past(of_ring, 4), outlet.thinning.spare_doublings(site)),
                     past(of_ring, 16), past(of_table, 4)});
}

void write_allocation(AllocationOutlet& outlet, const SeenAllocation& seen, uint64_t interval,
                      uint16_t site) {
    const SnapshotWriter& writer = outlet.writer;
    // The last of the ring is for entries without a stack, which keep the totals and the ends of mappings.
    DraftEntry draft = writer.copy_thread(stack_pointer_of(seen.site), writer.capacity / 8);
    if (draft) {
        take_registers(seen.site, seen.function, draft.entry->head);
    } else if (draft = writer.reserve(0, writer.capacity / 16); !draft) {
        ++writer.ring->lost;
        return;
    }
    AllocationNote note{seen.call, seen.address, seen.size};
    if (note.is_of_mapping()) {
        outlet.has_mappings = true;
    } else if (outlet.is_live) {
        note.ticket = outlet.blocks.add(outlet.board().slots(), seen.address, site);
    }
    draft.entry->head.weight = std::max(seen.size, interval);
    draft.entry->allocation = note;
    draft.publish();
}

void sample_allocation(AllocationOutlet& outlet, const SeenAllocation& allocation, uint64_t lot,
                       const SiteThinning::Site& site, unsigned doublings) {
    const OutletVisit visit;
    if (!outlet.is_open) {
        return;
    }
    const uint64_t interval = outlet.interval
                              << (outlet.may_thin ? doublings_for_room(outlet, site, doublings) : 0);
    if (wins(lot, allocation.size, interval) && !is_in_guarded_step() && is_own_process(outlet)) {
        outlet.thinning.count_sample(site, outlet.blocks.size_of(site.number()));
        write_allocation(outlet, allocation, interval, site.number());
    }
}

void sum_up_outlets() {
    uint64_t shortest = 0;
    unsigned live = 0;
    for (size_t index = 0; index < allocation_outlets.size(); ++index) {
        if (const AllocationOutlet& outlet = allocation_outlets[index]; outlet.is_open) {
            shortest = std::min<uint64_t>(shortest != 0 ? shortest : UINT64_MAX, outlet.interval);
            live |= outlet.is_live ? 1U << index : 0;
        }
    }
    outlet_summary.live_outlets = live;
    outlet_summary.shortest_interval = shortest;
}

/// A thread that comes later sees that they are closed, so it is enough to find each stripe empty once.
void unmap_closed_outlets() {
    const auto is_closing = [](const AllocationOutlet& one) {
        return !one.is_open && one.writer.ring != nullptr;
    };
    if (std::ranges::none_of(allocation_outlets, is_closing)) {
        return;
    }
    const Time deadline = now() + std::chrono::seconds{1};
    for (const ThreadStripe& stripe : thread_stripes) {
        for (; stripe.visitors != 0; poll(nullptr, 0, 1)) {
            if (now() > deadline) {
                return;
            }
        }
    }
    for (AllocationOutlet& outlet : allocation_outlets) {
        if (is_closing(outlet)) {
            outlet.writer.close();
        }
    }
}

}  // namespace

Outcome open_allocation_outlet(const Descriptor& file, const AgentRequest& request,
                               AllocationOutlet*& outlet) {
    unmap_closed_outlets();
    const auto unused = std::ranges::find_if(
        allocation_outlets, [](const AllocationOutlet& one) { return one.writer.ring == nullptr; });
    if (unused == allocation_outlets.end()) {
        return Failure{AgentStatus::refused, "Four recordings sample this JVM's native memory already",
                       "End one of them."};
    }
    if (Outcome failure = unused->writer.open(file, AllocationBoard::bytes(request.live))) {
        return failure;
    }
    outlet = &*unused;
    outlet->interval = std::max<uint32_t>(request.interval, 1);
    outlet->may_thin = request.may_thin;
    outlet->is_live = request.live;
    outlet->has_mappings = false;
    outlet->thinning.clear();
    outlet->blocks.clear();
    // Stripes that began alike would sample threads that do the same work alike.
    for (uint64_t seed = now().count(); ThreadStripe & stripe : thread_stripes) {
        stripe.random_state = seed = seed * 6364136223846793005 + 1442695040888963407;
    }
    // Frees must be watched before the first block is sampled.
    outlet_summary.live_outlets |= request.live ? 1U << (unused - allocation_outlets.begin()) : 0;
    outlet->is_open = true;
    sum_up_outlets();
    return std::nullopt;
}

void close_allocation_outlet(AllocationOutlet& outlet) {
    outlet.is_open = false;
    sum_up_outlets();
    unmap_closed_outlets();
}

void offer_allocation(const SeenAllocation& allocation, uint64_t lot) {
    const uint64_t depth = reinterpret_cast<uint64_t>(__builtin_thread_pointer()) - allocation.site.sp;
    const SiteThinning::Site site =
        SiteThinning::site_of(allocation.site.return_address, depth, allocation.size);
    for (AllocationOutlet& outlet : allocation_outlets) {
        if (!outlet.is_open) {
            continue;
        }
        // A flood is turned away here, before it writes anything or touches the client's memory.
        const unsigned doublings =
            outlet.may_thin ? outlet.thinning.doublings(site, outlet.blocks.size_of(site.number())) : 0;
        if (wins(lot, allocation.size, outlet.interval << doublings)) {
            sample_allocation(outlet, allocation, lot, site, doublings);
        }
    }
}

void note_free(uint64_t address) {
    const OutletVisit visit;
    for (AllocationOutlet& outlet : allocation_outlets) {
        if (outlet.is_open && outlet.is_live &&
            outlet.blocks.find(outlet.board().slots(), address).word != 0 && is_own_process(outlet)) {
            outlet.blocks.remove_all(outlet.board().slots(), address);
        }
    }
}

BlockTickets find_tickets(uint64_t address) {
    const OutletVisit visit;
    BlockTickets tickets;
    std::ranges::transform(allocation_outlets, tickets.begin(), [&](const AllocationOutlet& outlet) {
        return outlet.is_open && outlet.is_live ? outlet.blocks.find(outlet.board().slots(), address)
                                                : BlockTicket{};
    });
    return tickets;
}

void note_free(const BlockTickets& tickets) {
    const OutletVisit visit;
    for (size_t index = 0; index < tickets.size(); ++index) {
        if (AllocationOutlet& outlet = allocation_outlets[index];
            tickets[index].word != 0 && outlet.is_open && outlet.is_live && is_own_process(outlet)) {
            outlet.blocks.remove(outlet.board().slots(), tickets[index]);
        }
    }
}

void note_unmapped(uint64_t address, uint64_t size, Time time) {
    const OutletVisit visit;
    for (const AllocationOutlet& outlet : allocation_outlets) {
        if (!outlet.is_open || !outlet.is_live || !outlet.has_mappings || !is_own_process(outlet)) {
            continue;
        }
        if (const DraftEntry draft = outlet.writer.reserve()) {
            draft.entry->head.time = time.count();
            draft.entry->allocation = {AllocatorCall::munmap, address, size};
            draft.publish();
        } else {
            ++outlet.writer.ring->lost;
        }
    }
}

}  // namespace perf_java::agent

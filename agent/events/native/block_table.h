#pragma once

#include <algorithm>
#include <bit>

#include "agent/events/native/site_thinning.h"
#include "protocol/allocations.h"

namespace perf_java::agent {

/// The agent's side of the BlockSlots: a hash table of addresses that takes no lock.
///
/// An address belongs to one bucket of eight slots, which is a cache line. A byte for each bucket says which
/// of its slots are taken. Those bytes are the agent's own and are never unmapped, so `may_have` is all that
/// nearly every `free` costs, and it is safe while the slots come and go.
class BlockTable {
public:
    bool may_have(uint64_t address) const {
        return taken_[bucket_of(address)].load(std::memory_order_relaxed) != 0;
    }

    /// No ticket if its bucket is full.
    BlockTicket add(BlockSlots& slots, uint64_t address, uint16_t site) {
        // It is there already if it was freed behind the hooks' back.
        remove_all(slots, address);
        const size_t bucket = bucket_of(address);
        for (uint8_t taken = taken_[bucket]; taken != UINT8_MAX;) {
            const int place = std::countr_one(taken);
            if (taken_[bucket].compare_exchange_weak(taken, taken | 1U << place)) {
                const BlockTicket ticket{bucket * bucket_size + place,
                                         (address & address_mask) | ++serial_ << 48};
                slots.sites[ticket.slot] = site;
                ++size_by_site_[site];
                slots.words[ticket.slot] = ticket.word;
                ++size_;
                return ticket;
            }
        }
        return {};
    }

    BlockTicket find(const BlockSlots& slots, uint64_t address) const {
        const size_t bucket = bucket_of(address);
        for (unsigned taken = taken_[bucket]; taken != 0; taken &= taken - 1) {
            const size_t slot = bucket * bucket_size + std::countr_zero(taken);
            if (const uint64_t word = slots.words[slot];
                word != 0 && ((word ^ address) & address_mask) == 0) {
                return {slot, word};
            }
        }
        return {};
    }

    /// Does nothing if the slot has gone to another block, even one at the same address.
    void remove(BlockSlots& slots, BlockTicket ticket) {
        if (ticket.word != 0 && slots.words[ticket.slot].compare_exchange_strong(ticket.word, 0)) {
            --size_by_site_[slots.sites[ticket.slot] % size_by_site_.size()];
            taken_[ticket.slot / bucket_size] &= ~(1U << ticket.slot % bucket_size);
            --size_;
        }
    }

    /// An address is there twice if it has been given out again before the `realloc` that left it returns.
    void remove_all(BlockSlots& slots, uint64_t address) {
        for (size_t tries = 0; tries < bucket_size; ++tries) {
            const BlockTicket ticket = find(slots, address);
            if (ticket.word == 0) {
                break;
            }
            remove(slots, ticket);
        }
    }

    void remove_forgotten(BlockSlots& slots) {
        for (size_t bucket = 0; bucket < taken_.size(); ++bucket) {
            for (unsigned taken = taken_[bucket]; taken != 0; taken &= taken - 1) {
                remove(slots, {bucket * bucket_size + std::countr_zero(taken), BlockSlots::forgotten});
            }
        }
    }

    /// While no other thread adds or removes.
    void clear() {
        std::ranges::for_each(taken_,
                              [](std::atomic<uint8_t>& taken) { taken.store(0, std::memory_order_relaxed); });
        std::ranges::for_each(size_by_site_,
                              [](std::atomic<int32_t>& size) { size.store(0, std::memory_order_relaxed); });
        size_ = 0;
    }

    size_t size() const { return std::max<int64_t>(size_, 0); }
    uint32_t size_of(uint16_t site) const { return std::max<int32_t>(size_by_site_[site], 0); }

private:
    static constexpr size_t bucket_size = 8;
    static constexpr size_t bucket_count = BlockSlots::count / bucket_size;
    /// The rest of a word tells apart the blocks that have had one address.
    static constexpr uint64_t address_mask = (uint64_t{1} << 48) - 1;

    /// Blocks of one size lie at even steps, and one multiplication would crowd them for some sizes.
    static size_t bucket_of(uint64_t address) {
        const uint64_t product = address * 0x9e3779b97f4a7c15;
        return (product ^ product >> 32) * 0xd6e8feb86659fd93 >> (64 - std::countr_zero(bucket_count));
    }

    std::array<std::atomic<uint8_t>, bucket_count> taken_{};
    alignas(64) std::atomic<uint64_t> serial_ = 0;
    std::atomic<int64_t> size_ = 0;
    alignas(64) std::array<std::atomic<int32_t>, SiteThinning::site_count> size_by_site_{};
};

}  // namespace perf_java::agent

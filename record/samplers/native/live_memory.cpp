#include "record/samplers/native/live_memory.h"

namespace perf_java {

bool LiveMemory::add(const AllocationNote& note, const Allocation& allocation) {
    if (note.is_of_mapping()) {
        const uint64_t end = note.address + note.size;
        if (end <= note.address) {
            return false;
        }
        // Whatever lay there is gone, even if that was not seen.
        unmap(note.address, note.size, std::chrono::nanoseconds::max());
        ranges_[end] = {note.address, allocation};
        return true;
    }
    if (note.ticket.word == 0 || note.ticket.slot >= BlockSlots::count) {
        return false;
    }
    if (slots_.words[note.ticket.slot] == note.ticket.word) {
        blocks_[note.ticket.slot] = {note.ticket.word, allocation};
    }
    if (blocks_.size() >= size_for_next_look_) {
        drop_freed_blocks();
    }
    return true;
}

void LiveMemory::unmap(uint64_t address, uint64_t size, std::chrono::nanoseconds time) {
    const uint64_t end = address + std::min(size, UINT64_MAX - address);
    for (auto next = ranges_.upper_bound(address);
         size != 0 && next != ranges_.end() && next->second.start < end;) {
        if (next->second.allocation.sample.time > time) {
            ++next;
            continue;
        }
        const uint64_t old_end = next->first;
        Range old = next->second;
        next = ranges_.erase(next);
        const auto keep = [&](uint64_t from, uint64_t to) {
            Allocation part = old.allocation;
            part.bytes = static_cast<uint64_t>(__uint128_t{part.bytes} * (to - from) / (old_end - old.start));
            ranges_[to] = {from, part};
            // Two parts are still one mapping.
            old.allocation.objects = 0;
        };
        if (old.start < address) {
            keep(old.start, address);
        }
        if (end < old_end) {
            keep(end, old_end);
        }
    }
}

void LiveMemory::drop_freed_blocks() {
    std::erase_if(blocks_, [&](const auto& entry) { return slots_.words[entry.first] != entry.second.word; });
    size_for_next_look_ = 2 * blocks_.size() + 1024;
}

void LiveMemory::for_each(const std::function<void(Allocation&)>& visit) {
    drop_freed_blocks();
    for (auto& [slot, block] : blocks_) {
        visit(block.allocation);
    }
    for (auto& [end, range] : ranges_) {
        visit(range.allocation);
    }
}

void LiveMemory::forget_until(std::chrono::nanoseconds time) {
    std::erase_if(blocks_, [&](const auto& entry) {
        const bool is_old = entry.second.allocation.sample.time <= time;
        if (uint64_t word = entry.second.word; is_old) {
            slots_.words[entry.first].compare_exchange_strong(word, BlockSlots::forgotten);
        }
        return is_old;
    });
    std::erase_if(ranges_, [&](const auto& entry) { return entry.second.allocation.sample.time <= time; });
}

}  // namespace perf_java

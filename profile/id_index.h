#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "os/fresh_pages.h"
#include "os/prefetch.h"

namespace perf_java {

/// Ids by keys of 64 bits. A large profile's keys do not fit the processor's cache, and waiting for each in
/// turn takes longer than anything else. Unlike a library's map, this one can fetch many at once.
class IdIndex {
public:
    static constexpr uint32_t none = UINT32_MAX;

    void prefetch(uint64_t key) const { prefetch_bytes(&slots_[home_of(key)]); }
    /// Gives `none` for a new key.
    uint32_t find(uint64_t key) const { return slots_[index_of(key)].id; }

    void set(uint64_t key, uint32_t id) {
        Slot& slot = slots_[index_of(key)];
        used_ += slot.id == none ? 1 : 0;
        slot = {key, id};
        if (2 * used_ > slots_.size()) {
            grow();
        }
    }

    /// A new key gets `new_id`.
    uint32_t find_or_set(uint64_t key, uint32_t new_id) {
        if (const uint32_t known = find(key); known != none) {
            return known;
        }
        set(key, new_id);
        return new_id;
    }

    void clear() { *this = {}; }

private:
    struct [[gnu::packed]] Slot {
        uint64_t key = 0;
        uint32_t id = none;
    };

    /// The product's high bits depend on all of the key, and keep their order when the table grows.
    size_t home_of(uint64_t key) const { return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> shift_; }
    size_t index_of(uint64_t key) const {
        size_t index = home_of(key);
        while (slots_[index].key != key && slots_[index].id != none) {
            index = (index + 1) & (SIZE_MAX >> shift_);
        }
        return index;
    }

    [[gnu::noinline]] void grow() {
        const std::vector<Slot> old_slots = std::exchange(slots_, {});
        reserve_pages(slots_, 2 * old_slots.size());
        slots_.resize(2 * old_slots.size());
        --shift_;
        for (const Slot& old : old_slots) {
            if (old.id != none) {
                slots_[index_of(old.key)] = old;
            }
        }
    }

    int shift_ = 61;
    std::vector<Slot> slots_ = std::vector<Slot>(8);
    size_t used_ = 0;
};

}  // namespace perf_java

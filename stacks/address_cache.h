#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace perf_java {

/// What one address stands for, as an index into a Symbolizer's table.
using LocationId = uint32_t;
constexpr LocationId no_location = UINT32_MAX;

/// Locations by address. A large program's addresses do not fit the processor's cache, and waiting for each
/// in turn takes longer than anything else. Unlike a library's map, this one can fetch a whole stack's at
/// once.
class AddressCache {
public:
    void prefetch(uint64_t address) const {
        __builtin_prefetch(&slots_[home_of(address)]);
        // g++ 12 drops a loop that does nothing else.
        asm volatile("");
    }
    /// Gives `no_location` for a new address.
    LocationId find(uint64_t address) const { return slots_[index_of(address)].location; }

    void set(uint64_t address, LocationId location) {
        Slot& slot = slots_[index_of(address)];
        used_ += slot.location == no_location ? 1 : 0;
        slot = {address, location};
        if (2 * used_ > slots_.size()) {
            for (const Slot& old : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
                if (old.location != no_location) {
                    slots_[index_of(old.address)] = old;
                }
            }
        }
    }

    void clear() { *this = {}; }

private:
    struct Slot {
        uint64_t address = 0;
        LocationId location = no_location;
    };

    size_t mask() const { return slots_.size() - 1; }
    size_t home_of(uint64_t address) const { return address * 0x9e3779b97f4a7c15 >> 32 & mask(); }
    size_t index_of(uint64_t address) const {
        size_t index = home_of(address);
        while (slots_[index].address != address && slots_[index].location != no_location) {
            index = (index + 1) & mask();
        }
        return index;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    size_t used_ = 0;
};

}  // namespace perf_java

#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace perf_java {

/// What one address stands for, as an index into a Places' tables.
using PlaceId = uint32_t;
constexpr PlaceId no_place = UINT32_MAX;

/// The tables take a hash's low bits, so they must depend on all of the key.
struct AddressHash {
    size_t operator()(uint64_t key) const { return key * 0x9e3779b97f4a7c15 >> 32; }
    size_t operator()(std::pair<uint64_t, uint64_t> key) const {
        return (*this)(key.first << 20 ^ key.second);
    }
};

/// Places by address. A large program's addresses do not fit the processor's cache, and waiting for each in
/// turn took longer than anything else. Unlike a library's map, this one can fetch a whole stack's at once.
class AddressCache {
public:
    void prefetch(uint64_t address) const { __builtin_prefetch(&slots_[AddressHash{}(address)&mask()]); }
    /// Gives `no_place` for a new address.
    PlaceId find(uint64_t address) const { return slots_[index_of(address)].place; }

    void set(uint64_t address, PlaceId place) {
        Slot& slot = slots_[index_of(address)];
        used_ += slot.place == no_place ? 1 : 0;
        slot = {address, place};
        if (2 * used_ > slots_.size()) {
            for (const Slot& old : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
                if (old.place != no_place) {
                    slots_[index_of(old.address)] = old;
                }
            }
        }
    }

    void clear() { *this = {}; }

private:
    struct Slot {
        uint64_t address = 0;
        PlaceId place = no_place;
    };

    size_t mask() const { return slots_.size() - 1; }
    size_t index_of(uint64_t address) const {
        size_t index = AddressHash{}(address)&mask();
        while (slots_[index].address != address && slots_[index].place != no_place) {
            index = (index + 1) & mask();
        }
        return index;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    size_t used_ = 0;
};

}  // namespace perf_java

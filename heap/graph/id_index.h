#pragma once

#include <bit>
#include <deque>

#include "heap/dump/dump.h"

namespace perf_java::heap {

/// Objects are numbered from 1, in the order of their ids.
using ObjectIndex = uint32_t;
constexpr ObjectIndex no_object = 0;
constexpr uint64_t most_objects = 4'000'000'000;

/// From ids to numbers and back, in about a byte for each object.
///
/// There is a bit for each address at which an object could begin, and an object's number is the count of set
/// bits up to its own. Only the blocks of addresses that have objects take room, since a heap may be sparse.
class IdIndex {
public:
    /// Reads the dump once more. Throws if two objects have one id.
    explicit IdIndex(const Dump& dump);

    /// Gives `no_object` for null, and for an object that is not in the dump.
    ObjectIndex find(Id id) const {
        const uint64_t bit = std::rotr(id, shift_);
        const auto block = blocks_.find(bit / bits_in_block);
        if (block == blocks_.end()) {
            return no_object;
        }
        const Word word = (*block->second)[bit % bits_in_block / bits_in_word];
        const uint32_t up_to_own = word.bits << (bits_in_word - 1 - bit % bits_in_word);
        return up_to_own >> (bits_in_word - 1) != 0 ? word.before + count_bits(up_to_own) : no_object;
    }
    Id id_of(ObjectIndex object) const;

private:
    class Marker;

    static constexpr uint32_t bits_in_word = 32;
    static constexpr uint32_t bits_in_block = 1 << 16;

    struct Word {
        uint32_t bits = 0;
        /// The objects with lower ids.
        uint32_t before = 0;
    };
    using Block = std::array<Word, bits_in_block / bits_in_word>;

    /// std::popcount is a call where the processor's instruction cannot be counted on.
    static uint32_t count_bits(uint32_t bits) {
        bits -= bits >> 1 & 0x55555555;
        bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
        return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
    }

    /// The low bits that are zero in every id.
    int shift_;
    std::deque<Block> storage_;
    ById<Block*> blocks_;
    std::vector<std::pair<uint64_t, Block*>> blocks_in_order_;
};

}  // namespace perf_java::heap

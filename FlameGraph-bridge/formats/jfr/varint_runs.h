#pragma once

#include <endian.h>

#include <bit>
#include <cstring>

#include "formats/jfr/cursor.h"

/// Most of a file is frames, and a frame is four varints. A branch for each byte would be mispredicted all
/// the time, so this finds where the varints of 64 bytes end at once.
namespace perf_java::jfr {

constexpr size_t varint_block_size = 64;

inline uint64_t word_at(const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/// From 1 to 8 bytes, and zeros.
inline uint64_t first_bytes_at(const char* bytes, size_t count) {
    return word_at(bytes) & UINT64_MAX >> (64 - 8 * count);
}

/// For a block that begins with a varint: a bit for the last byte of it and of those that follow. Never 0.
inline uint64_t varint_ends(const char* block) {
    uint64_t goes_on = 0;
#pragma GCC unroll 8
    for (int word = 0; word < 8; ++word) {
        // The product gathers the eight high bits in its top byte.
        goes_on |= (word_at(block + 8 * word) & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * word;
    }
    // A ninth byte ends its varint whatever its high bit, so the block stops where eight go on in a row.
    uint64_t eight_in_a_row = goes_on & goes_on >> 1;
    eight_in_a_row &= eight_in_a_row >> 2;
    eight_in_a_row &= eight_in_a_row >> 4;
    const uint64_t ends = ~goes_on & (eight_in_a_row - 1) & ~eight_in_a_row;
    return ends != 0 ? ends : 1 << 8;
}

inline void skip_varints(Cursor& cursor, size_t count) {
    while (count > 4 && cursor.left() >= varint_block_size) {
        uint64_t ends = varint_ends(cursor.position());
        if (const size_t in_block = std::popcount(ends); in_block <= count) {
            cursor.bytes(std::bit_width(ends));
            count -= in_block;
            continue;
        }
        for (; count > 1; --count) {
            ends &= ends - 1;
        }
        cursor.bytes(std::countr_zero(ends) + 1);
        return;
    }
    for (; count > 0 && cursor.is_good(); --count) {
        cursor.varint();
    }
}

/// Walks varints that are known to be whole, and to have a block of bytes after them.
class VarintRun {
public:
    explicit VarintRun(const char* start) : block_{start}, position_{start} {}

    const char* position() const { return position_; }
    /// Passes one, and gives the new position.
    const char* next() {
        if (ends_ == 0) [[unlikely]] {
            block_ = position_;
            ends_ = varint_ends(block_);
        }
        position_ = block_ + std::countr_zero(ends_) + 1;
        ends_ &= ends_ - 1;
        return position_;
    }

private:
    const char* block_;
    const char* position_;
    uint64_t ends_ = 0;
};

}  // namespace perf_java::jfr

#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "hotspot/memory.h"

namespace perf_java::unwind {

/// Copies of a thread's stack. The first begins at its sp. Others may follow a hole that was not copied.
class StackMemory {
public:
    struct Piece {
        uint64_t start = 0;
        std::string_view bytes;

        bool has_word(uint64_t address) const {
            return bytes.size() >= 8 && address - start <= bytes.size() - 8;
        }
    };

    StackMemory() = default;
    /// The bytes and the pieces must outlive this object.
    StackMemory(uint64_t sp, std::string_view bytes, std::span<const Piece> others = {},
                std::span<const std::string> chunks = {})
        : first_{sp, bytes}, others_{others}, chunks_{chunks} {}

    /// The frames that a virtual thread had in the heap, as from `JavaHeap::frozen_frames`.
    std::span<const std::string> chunks() const { return chunks_; }

    bool has_word(uint64_t address) const { return piece_with(address).has_word(address); }
    /// 0 outside the copies.
    uint64_t word(uint64_t address) const {
        const Piece& piece = piece_with(address);
        return hotspot::load<uint64_t>(piece.bytes, address - piece.start);
    }
    /// False, with nothing done, past the first piece.
    bool prefetch(uint64_t address) const {
        return first_.has_word(address) &&
               (__builtin_prefetch(first_.bytes.data() + (address - first_.start)), true);
    }
    /// Whether a longer copy could have had that word.
    bool ends_before(uint64_t address) const {
        constexpr uint64_t largest_frame = 1 << 20;
        const auto is_near = [&](const Piece& piece) {
            return address - piece.start < piece.bytes.size() + largest_frame;
        };
        return !has_word(address) && (is_near(first_) || std::ranges::any_of(others_, is_near));
    }

private:
    const Piece& piece_with(uint64_t address) const {
        for (const Piece& piece : others_) {
            if (piece.has_word(address)) {
                return piece;
            }
        }
        return first_;
    }

    Piece first_;
    std::span<const Piece> others_;
    std::span<const std::string> chunks_;
};

}  // namespace perf_java::unwind

#pragma once

#include <cstdint>
#include <string_view>

#include "hotspot/memory.h"

namespace perf_java::unwind {

/// A copy of a thread's stack from `start` up.
struct StackBytes {
    uint64_t start = 0;
    std::string_view bytes;

    bool has_word(uint64_t address) const { return bytes.size() >= 8 && address - start <= bytes.size() - 8; }
    /// 0 outside the copy.
    uint64_t word(uint64_t address) const { return hotspot::load<uint64_t>(bytes, address - start); }
    /// `address` lies in the copy.
    void prefetch(uint64_t address) const { __builtin_prefetch(bytes.data() + (address - start)); }
    /// Whether a longer copy could have had that word.
    bool ends_before(uint64_t address) const {
        constexpr uint64_t largest_frame = 1 << 20;
        return !has_word(address) && address - start < bytes.size() + largest_frame;
    }
};

}  // namespace perf_java::unwind

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace perf_java {

constexpr int latency_classes_per_doubling = 16;

/// Calls are counted by their length, in classes whose longest is at most 6.25% over their shortest. The
/// result grows with the length, and is below 1,024.
constexpr uint32_t latency_class(uint64_t nanoseconds) {
    const int shift = std::max(static_cast<int>(std::bit_width(nanoseconds)) - 5, 0);
    return shift * latency_classes_per_doubling + static_cast<uint32_t>(nanoseconds >> shift);
}

}  // namespace perf_java

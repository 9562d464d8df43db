#pragma once

#include <cstddef>

namespace perf_java {

/// Begins to bring these bytes into the processor's cache, and does not wait for them.
inline void prefetch_bytes(const void* start, size_t size = 0) {
    constexpr size_t cache_line = 64;
    for (size_t at = 0; at < size; at += cache_line) {
        __builtin_prefetch(static_cast<const char*>(start) + at);
    }
    __builtin_prefetch(static_cast<const char*>(start) + size);
    // Without this, g++ 12 takes code that only prefetches for code with no effect, and drops it.
    asm volatile("");
}

}  // namespace perf_java

#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace perf_java {

/// Makes room for `size` items, which the caller is about to write, and has the kernel supply all their pages
/// in one call. That takes a third of the time of a fault for each. Before Linux 5.14 it only makes room.
template <typename Container>
void reserve_pages(Container& items, size_t size) {
    constexpr size_t least_worth_a_call = 64 << 10;
    items.reserve(size);
    const size_t bytes = size * sizeof *items.data();
    if (bytes >= least_worth_a_call) {
        char* const start = reinterpret_cast<char*>(items.data());
        const size_t into_page = reinterpret_cast<uintptr_t>(start) % getpagesize();
        madvise(start - into_page, into_page + bytes, MADV_POPULATE_WRITE);
    }
}

}  // namespace perf_java

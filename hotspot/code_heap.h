#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hotspot/layout.h"

namespace perf_java::hotspot {

/// HotSpot refuses a larger ReservedCodeCacheSize (JDK 8's Arguments::check_vm_args_consistency).
constexpr uint64_t largest_code_cache = uint64_t{2} << 30;

/// One part of the code cache. Its segment map has a byte for each segment, and 0 where a block starts
/// (CodeHeap::mark_segmap_as_used in memory/heap.cpp). Free blocks are there too, so the map does not change
/// when a block is freed or taken whole.
struct CodeHeap {
    uint64_t begin = 0;
    /// The end of the memory that is committed so far.
    uint64_t end = 0;
    int log2_segment_size = 0;
    uint64_t segment_map = 0;

    uint64_t block_at(size_t segment) const { return begin + (segment << log2_segment_size); }
    /// False if it cannot be read.
    bool read_segment_map(const Memory& memory, std::string& map) const;
};

/// By address. Empty early in the JVM's start-up, and after its exit.
std::vector<CodeHeap> read_code_heaps(const Memory& memory, const HeapLayout& layout);

}  // namespace perf_java::hotspot

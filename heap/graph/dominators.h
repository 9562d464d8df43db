#pragma once

#include "heap/graph/graph.h"

namespace perf_java::heap {

/// The immediate dominator of each object, by the numbers that a depth-first search gave them. A dominator's
/// number is lower than those that it dominates, and 0 stands for the GC roots together.
struct Dominators {
    /// By ObjectIndex.
    BigArray<uint32_t> numbers;
    /// By number.
    BigArray<uint32_t> dominators;
    /// The numbers are sorted by strength. These are the first after each.
    std::array<uint32_t, strength_count> ends{};
};

/// Only strong references count. What they do not reach is dominated among its own strength alone, from the
/// referents of that strength or, if it is unreachable, from the objects that nothing refers to.
Dominators find_dominators(const Graph& graph);

/// The most memory that `find_dominators` takes, in bytes.
uint64_t memory_for_dominators(uint64_t objects, uint64_t edges);

}  // namespace perf_java::heap

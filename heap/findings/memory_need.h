#pragma once

#include "heap/graph/graph.h"
#include "os/cgroups.h"

namespace perf_java::heap {

/// Thrown before memory is taken that is not there.
class TooLarge : public Error {
public:
    using Error::Error;
};

struct MemoryBudget {
    Supply free;
    /// What the outputs will take of it.
    uint64_t for_outputs = 0;
};

/// For a MergedTree: as many as a heap of this size usually has, or fewer where memory is short.
size_t steps_that_fit(const Dump& dump, const MemoryBudget& memory);

/// These throw TooLarge. The first knows how many references there could be, and
/// the second how many there are.
void check_fit(const Dump& dump, const MemoryBudget& memory);
void check_fit(const Graph& graph, const MemoryBudget& memory);

}  // namespace perf_java::heap

#pragma once

#include "heap/findings/labels.h"
#include "heap/findings/report.h"
#include "heap/graph/dominator_tree.h"

namespace perf_java::heap {

/// Sets `threads` to those that retain most, with their innermost frames, and `omitted_threads`. Thousands of
/// deep stacks would take more memory than the graph, so past 50,000 frames and locals the smaller threads
/// get only a few.
void add_threads(HeapReport& report, const DominatorTree& tree, const Labels& labels, size_t most_threads,
                 size_t most_frames);

}  // namespace perf_java::heap

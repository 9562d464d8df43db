#pragma once

#include "heap/findings/labels.h"
#include "heap/findings/report.h"
#include "heap/graph/dominator_tree.h"

namespace perf_java::heap {

/// Sets `threads` to those that retain most, with their innermost frames, and `omitted_threads`.
void add_threads(HeapReport& report, const DominatorTree& tree, const Labels& labels, size_t most_threads,
                 size_t most_frames);

}  // namespace perf_java::heap

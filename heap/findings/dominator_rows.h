#pragma once

#include "heap/findings/path_tree.h"

namespace perf_java::heap {

struct DominatorOptions {
    size_t most_rows = 0;
    size_t most_children = 0;
    /// The root's children are then the instances of these classes that no other of them retains.
    std::vector<ClassIndex> classes;
    bool shows_contents = false;
};

/// The largest objects of the dominator tree, by what they retain.
Dominator dominator_rows(const DominatorTree& tree, const PathTree& paths, Labels& labels,
                         const DominatorOptions& options);

/// The `most_rows` largest objects that are not garbage, by their own size.
std::vector<Dominator> largest_objects(const DominatorTree& tree, const PathTree& paths, Labels& labels,
                                       const DominatorOptions& options);

}  // namespace perf_java::heap

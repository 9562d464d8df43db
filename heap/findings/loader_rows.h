#pragma once

#include "heap/findings/path_tree.h"

namespace perf_java::heap {

struct Loaders {
    /// Those that look leaked come first, and then the largest.
    std::vector<LoaderRow> rows;
    /// The names that several loaders define, those with most copies first.
    std::vector<DuplicateClass> duplicates;
};

/// The loaders that define a class. One looks leaked if it is strongly held and yet
/// - is a closed URLClassLoader, or the loader of a web application that Tomcat has stopped; or
/// - is one of three or more that define nearly the same classes, as after two redeployments.
Loaders find_loaders(const DominatorTree& tree, const PathTree& paths);

}  // namespace perf_java::heap

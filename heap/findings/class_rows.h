#pragma once

#include "heap/findings/labels.h"
#include "heap/findings/report.h"
#include "heap/graph/dominator_tree.h"

namespace perf_java::heap {

/// The classes that have objects and this name, with or without the package. Empty picks all. Throws, with
/// some that are alike, if there is none.
std::vector<ClassIndex> classes_named(const ClassTable& classes, const std::string& name);

/// By ClassIndex, the sum of the retained sizes of the instances that no other instance retains.
std::vector<uint64_t> retained_by_class(const DominatorTree& tree);

/// A row with its shallow size alone. Without a graph, its loader has no class.
ClassRow class_row(const Dump& dump, ClassIndex type, const Graph* graph = nullptr);

/// As `LoaderRow::name`.
std::string loader_name(const Graph& graph, ObjectIndex loader);

std::vector<ReachabilityRow> reachability_rows(const DominatorTree& tree, size_t most_classes);

}  // namespace perf_java::heap

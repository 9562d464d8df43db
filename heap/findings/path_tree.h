#pragma once

#include "heap/findings/merged_tree.h"
#include "heap/findings/report.h"
#include "heap/graph/dominator_tree.h"

namespace perf_java::heap {

/// The steps from a GC root down to a node.
std::vector<Step> steps_to(const MergedTree& paths, NodeId node, const LabelTable& labels);

/// The last label on that way that has a name for a holder and one of these roles, or `LabelTable::none`.
LabelId last_holder(const MergedTree& paths, NodeId node, const LabelTable& labels,
                    std::initializer_list<Role> roles);

/// The objects that have one label.
struct Kin {
    LabelId name = LabelTable::none;
    uint64_t objects = 0;
    uint64_t bytes = 0;
};

/// The largest among the objects of these classes, which are sorted. Classes of several loaders may share a
/// label, and live threads and the objects of classes have their own.
std::vector<Kin> kins_of(const Graph& graph, Labels& labels, const std::vector<ClassIndex>& classes,
                         size_t most);

/// A shortest path from a GC root to every object, merged.
///
/// A path starts at a local variable only where there is no other strong one, since the request that happens
/// to use a cache is not what keeps it. It goes through a weaker reference only where there is no stronger
/// path.
class PathTree {
public:
    /// With `is_wanted` it has only those objects' paths, which then find room where all would not. That
    /// takes twice as long.
    PathTree(const DominatorTree& tree, Labels& labels, size_t most_steps,
             const std::function<bool(ObjectIndex)>& is_wanted = {});

    const MergedTree& merged() const { return merged_; }
    NodeId node_of(ObjectIndex object) const { return nodes_[object]; }
    void prefetch(ObjectIndex object) const { fetch_early(&nodes_[object]); }
    std::vector<Step> steps_to(ObjectIndex object) const {
        return heap::steps_to(merged_, node_of(object), labels_);
    }
    /// The nearest field or variable on a node's path that is more than the inside of a JDK class:
    /// "Cart.items".
    std::string holder_of(NodeId node) const;

    /// For each, the paths that end in it, the heaviest first.
    std::vector<ClassPaths> paths_to(const std::vector<Kin>& kins, size_t most_paths) const;

private:
    const LabelTable& labels_;
    MergedTree merged_;
    BigArray<NodeId> nodes_;
};

}  // namespace perf_java::heap

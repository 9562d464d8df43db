#pragma once

#include "heap/findings/path_tree.h"

namespace perf_java::heap {

/// The next collection takes what is weakly reachable or unreachable. In a cut dump the latter may only look
/// so.
inline bool is_garbage(Strength strength, const DumpFacts& dump) {
    return strength == Strength::weak || (strength == Strength::unreachable && !dump.is_cut);
}

/// The dominator tree, merged. Every object is in one node, so a node and those below it have the bytes that
/// its objects retain. It outlives the graph.
class HolderTree {
public:
    HolderTree(const DominatorTree& tree, const PathTree& paths, Labels& labels, size_t most_steps);

    const std::vector<MergedTree::Node>& nodes() const { return merged_.nodes(); }
    const LabelTable& labels() const { return labels_; }
    uint64_t retained(NodeId node) const { return retained_[node]; }
    /// The largest first.
    std::span<const NodeId> children(NodeId node) const {
        return std::span{children_}.subspan(child_starts_[node],
                                            child_starts_[node + 1] - child_starts_[node]);
    }
    Strength strength_of(NodeId node) const;

    /// The path from a GC root that most of a node's objects have, if most have one.
    std::vector<Step> path_of(NodeId node) const { return steps_to(paths_, votes_[node].path, labels_); }
    /// What a programmer would call the node: "Cache.map", "the thread main". Where the dominator tree does
    /// not tell, this is the nearest holder on the path.
    std::string holder_name(NodeId node) const;
    /// Whether that is only one of several that hold it.
    bool is_shared(NodeId node) const {
        return labels_[merged_[node].field].role == Role::shared &&
               labels_[merged_[node].name].holder.empty();
    }
    /// The field, variable, thread or ThreadLocal that retains it. Empty if there is none, or if that is the
    /// holder.
    std::string anchor_name(NodeId node) const;

    /// The tree with its largest nodes.
    Holder rows(size_t most_nodes) const;
    /// As `Suspect::place`.
    std::vector<uint32_t> place_of(NodeId node) const;

private:
    class Builder;

    /// Boyer and Moore's vote for a majority.
    struct Vote {
        NodeId path = MergedTree::root;
        uint32_t lead = 0;
    };

    void sort_children();

    const LabelTable& labels_;
    MergedTree merged_;
    MergedTree paths_;
    std::vector<Vote> votes_;
    std::array<NodeId, strength_count> groups_{};
    std::vector<uint64_t> retained_;
    std::vector<NodeId> children_;
    std::vector<uint32_t> child_starts_;
};

}  // namespace perf_java::heap

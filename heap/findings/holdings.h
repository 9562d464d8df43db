#pragma once

#include "heap/findings/merged_tree.h"

namespace perf_java::heap {

/// Shares a merged dominator tree out among the holders that a programmer would name.
///
/// In `static Shop.INSTANCE -> Shop.cache -> Cache.map -> HashMap.table -> 90,000 Order -> Order.lines`, the
/// bytes go to `Cache.map`. It is the last name outside the JDK before the objects become a crowd, and so it
/// is what lets the crowd grow. A holding that is too light joins the one above it.
class Holdings {
public:
    /// `weights` are the nodes' own, and may be negative. Parents come before their children.
    Holdings(std::span<const MergedTree::Node> nodes, const LabelTable& labels, std::vector<int64_t> weights,
             uint64_t least_weight);

    /// The nodes at the top of a holding. The root, which has all that is left, is not among them.
    const std::vector<NodeId>& tops() const { return tops_; }
    NodeId top_of(NodeId node) const { return top_of_[node]; }
    /// Of the node and of what is below it in the same holding.
    int64_t weight(NodeId node) const { return weights_[node]; }
    /// The node of the objects that a holding is made of: the crowd's, past the inside of its collection.
    NodeId pile_of(NodeId top) const;
    /// Whether that is only the array, class or thread above objects of which no one class stands out.
    bool is_mixed(NodeId pile) const;

private:
    std::span<const MergedTree::Node> nodes_;
    const LabelTable& labels_;
    std::vector<int64_t> own_weights_;
    std::vector<int64_t> weights_;
    /// Whether the node or one above it is a crowd.
    std::vector<bool> is_in_crowd_;
    std::vector<NodeId> heaviest_child_;
    std::vector<NodeId> top_of_;
    std::vector<NodeId> tops_;
};

}  // namespace perf_java::heap

#pragma once

#include "heap/findings/labels.h"

namespace perf_java::heap {

using NodeId = uint32_t;

/// A tree of objects in which those that are held alike are one node, so that millions become thousands.
///
/// What repeats is folded, so a linked list is no deeper than its head: an object that is held by one with
/// the same label joins that one's node, and so does the end of a run of steps that comes twice in a row.
class MergedTree {
public:
    static constexpr NodeId root = 0;

    struct Node {
        /// Lower than its own id.
        NodeId parent = root;
        LabelId field = LabelTable::none;
        LabelId name = LabelTable::none;
        uint16_t depth = 0;
        bool repeats = false;
        uint64_t objects = 0;
        uint64_t bytes = 0;
    };

    /// Past a number of nodes that suits so many objects, or past a depth, new steps are `elided`.
    explicit MergedTree(uint64_t objects) : most_nodes_{most_nodes_for(objects)} {}
    static uint64_t most_nodes_for(uint64_t objects) { return std::max<uint64_t>(500'000, objects / 50); }

    /// Counts an object that one in `parent` holds, and gives its node.
    NodeId add(NodeId parent, LabelId field, LabelId name, uint64_t bytes) {
        const NodeId node = child(parent, field, name);
        ++nodes_[node].objects;
        nodes_[node].bytes += bytes;
        return node;
    }
    NodeId child(NodeId parent, LabelId field, LabelId name) {
        const auto found = children_.find({parent, pack_ids(field, name)});
        return found != children_.end() ? found->second : new_child(parent, field, name);
    }

    const std::vector<Node>& nodes() const { return nodes_; }
    const Node& operator[](NodeId node) const { return nodes_[node]; }

private:
    NodeId new_child(NodeId parent, LabelId field, LabelId name);
    std::optional<NodeId> repeated_node(NodeId parent, LabelId field, LabelId name) const;

    uint64_t most_nodes_;
    std::vector<Node> nodes_{1};
    tsl::robin_map<std::pair<uint64_t, uint64_t>, NodeId, IdHash> children_;
};

}  // namespace perf_java::heap

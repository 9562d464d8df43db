#pragma once

#include "heap/findings/labels.h"
#include "heap/graph/dominator_tree.h"

namespace perf_java::heap {

using NodeId = uint32_t;

/// A tree of objects in which those that are held alike are one node, so that millions become thousands.
///
/// What repeats is folded, so a linked list is no deeper than its head: an object that is held by one with
/// the same label joins that one's node, and so does the end of a run of steps that comes twice in a row.
///
/// Syntax trees and the like have more shapes than there is room for. So as the tree fills, it takes new
/// steps only ever nearer to a large object, and the rest below a node become its one child
/// `LabelTable::others`.
class MergedTree {
public:
    static constexpr NodeId root = 0;
    /// The most that a step takes in a tree of paths and a tree of holders together.
    static constexpr uint64_t bytes_for_step = 600;

    struct Node {
        /// Lower than its own id.
        NodeId parent = root;
        LabelId field = LabelTable::none;
        LabelId name = LabelTable::none;
        uint16_t depth = 0;
        bool repeats = false;
        uint8_t steps_from_large = 0;
        uint64_t objects = 0;
        uint64_t bytes = 0;
    };

    explicit MergedTree(size_t most_steps) : most_steps_{most_steps} {}

    /// Counts an object that one in `parent` holds, and gives its node.
    NodeId add(NodeId parent, LabelId field, LabelId name, ObjectIndex object, const DominatorTree& tree) {
        const auto found = children_.find({parent, field, name});
        const NodeId node = found != children_.end()
                                ? found->second
                                : new_child({parent, field, name}, is_large(object, tree));
        ++nodes_[node].objects;
        nodes_[node].bytes += tree.graph().shallow_size(object);
        return node;
    }
    /// A child of the root, without objects.
    NodeId add_group(LabelId name) { return add_node({root, LabelTable::none, name}, 0); }
    /// Frees what only adding needs.
    void finish();

    const std::vector<Node>& nodes() const { return nodes_; }
    const Node& operator[](NodeId node) const { return nodes_[node]; }
    bool has_overflowed() const { return has_overflowed_; }

private:
    /// A parent, a field and a name.
    using Key = std::array<uint32_t, 3>;
    struct KeyHash {
        size_t operator()(const Key& key) const {
            return IdHash{}(std::pair<uint64_t, uint64_t>{key[0], pack_ids(key[1], key[2])});
        }
    };

    static bool is_large(ObjectIndex object, const DominatorTree& tree);
    bool has_room(uint8_t steps_from_large) const;
    NodeId new_child(const Key& key, bool is_large);
    NodeId add_node(const Key& key, uint8_t steps_from_large);
    NodeId others_below(NodeId parent);
    std::optional<NodeId> repeated_node(NodeId parent, LabelId field, LabelId name) const;

    size_t most_steps_;
    bool has_overflowed_ = false;
    std::vector<Node> nodes_{1};
    /// By node, its child `others`.
    std::vector<NodeId> others_;
    tsl::robin_map<Key, NodeId, KeyHash> children_;
};

}  // namespace perf_java::heap

#include "heap/findings/merged_tree.h"

namespace perf_java::heap {
namespace {

constexpr uint16_t deepest_node = 64;

}  // namespace

std::optional<NodeId> MergedTree::repeated_node(NodeId parent, LabelId field, LabelId name) const {
    if (parent != root && nodes_[parent].name == name && nodes_[parent].field != LabelTable::elided) {
        return parent;
    }
    // From the new step up.
    std::vector<uint64_t> steps{pack_ids(field, name)};
    std::vector<NodeId> ids{root};
    for (NodeId node = parent; node != root; node = nodes_[node].parent) {
        steps.push_back(pack_ids(nodes_[node].field, nodes_[node].name));
        ids.push_back(node);
    }
    for (size_t run = 2; 2 * run <= steps.size(); ++run) {
        if (std::equal(steps.begin(), steps.begin() + run, steps.begin() + run)) {
            return ids[run];
        }
    }
    return std::nullopt;
}

NodeId MergedTree::new_child(NodeId parent, LabelId field, LabelId name) {
    const bool is_full = nodes_.size() >= most_nodes_;
    NodeId node = root;
    if (nodes_[parent].field == LabelTable::elided) {
        node = child(nodes_[parent].parent, LabelTable::elided, name);
    } else if (const std::optional<NodeId> repeated =
                   field == LabelTable::elided ? std::nullopt : repeated_node(parent, field, name)) {
        node = *repeated;
        nodes_[node].repeats = true;
    } else if (field != LabelTable::elided && (is_full || nodes_[parent].depth >= deepest_node)) {
        node = child(parent, LabelTable::elided, name);
    } else {
        node = nodes_.size();
        nodes_.push_back({parent, field, name, static_cast<uint16_t>(nodes_[parent].depth + 1)});
    }
    if (!is_full || field == LabelTable::elided) {
        children_[{parent, pack_ids(field, name)}] = node;
    }
    return node;
}

}  // namespace perf_java::heap

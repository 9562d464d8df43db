#include "heap/findings/merged_tree.h"

namespace perf_java::heap {
namespace {

constexpr uint16_t deepest_node = 64;

}  // namespace

std::optional<NodeId> MergedTree::repeated_node(NodeId parent, LabelId field, LabelId name) const {
    if (parent != root && nodes_[parent].name == name) {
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

bool MergedTree::is_large(ObjectIndex object, const DominatorTree& tree) {
    return tree.retained_by(object) >= tree.graph().dump().bytes() / 2000;
}

bool MergedTree::has_room(uint8_t steps_from_large) const {
    const size_t tenths = steps_from_large == 0   ? 10
                          : steps_from_large <= 2 ? 9
                          : steps_from_large <= 4 ? 7
                                                  : 5;
    return children_.size() < most_steps_ / 10 * tenths;
}

NodeId MergedTree::new_child(const Key& key, bool is_large) {
    const auto [parent, field, name] = key;
    const uint8_t steps = is_large ? 0 : nodes_[parent].steps_from_large + 1;
    if (!has_room(steps) || (nodes_[parent].name == LabelTable::others && !is_large)) {
        return parent != root && nodes_[parent].name == name ? parent : others_below(parent);
    }
    NodeId node = root;
    if (nodes_[parent].depth >= deepest_node) {
        // Past the depth, the classes of the objects are side by side.
        const Key flat{nodes_[parent].depth > deepest_node ? nodes_[parent].parent : parent,
                       LabelTable::elided, name};
        const auto found = children_.find(flat);
        node = found != children_.end() ? found->second : children_[flat] = add_node(flat, steps);
    } else if (const std::optional<NodeId> repeated = repeated_node(parent, field, name)) {
        node = *repeated;
        nodes_[node].repeats = true;
    } else {
        node = add_node(key, steps);
    }
    return children_[key] = node;
}

NodeId MergedTree::add_node(const Key& key, uint8_t steps_from_large) {
    nodes_.push_back(
        {key[0], key[1], key[2], static_cast<uint16_t>(nodes_[key[0]].depth + 1), false, steps_from_large});
    return nodes_.size() - 1;
}

NodeId MergedTree::others_below(NodeId parent) {
    has_overflowed_ = true;
    if (nodes_[parent].name == LabelTable::others || nodes_[parent].depth > deepest_node) {
        return nodes_[parent].name == LabelTable::others ? parent : others_below(nodes_[parent].parent);
    }
    others_.resize(nodes_.size());
    if (others_[parent] == root) {
        others_[parent] = add_node({parent, LabelTable::elided, LabelTable::others}, 1);
    }
    return others_[parent];
}

void MergedTree::finish() {
    children_ = decltype(children_){};
    others_ = std::vector<NodeId>{};
    nodes_.shrink_to_fit();
}

}  // namespace perf_java::heap

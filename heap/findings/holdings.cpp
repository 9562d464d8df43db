#include "heap/findings/holdings.h"

namespace perf_java::heap {
namespace {

bool is_class_or_thread(const Label& name) {
    return name.role == Role::class_object || name.role == Role::thread;
}

}  // namespace

Holdings::Holdings(std::span<const MergedTree::Node> nodes, const LabelTable& labels,
                   std::vector<int64_t> weights, uint64_t least_weight)
    : nodes_{nodes},
      labels_{labels},
      own_weights_{std::move(weights)},
      weights_{own_weights_},
      is_in_crowd_(nodes.size()),
      heaviest_child_(nodes.size()),
      top_of_(nodes.size()) {
    for (NodeId id = 1; id < nodes.size(); ++id) {
        const MergedTree::Node& node = nodes[id];
        is_in_crowd_[id] = is_in_crowd_[node.parent] ||
                           (node.objects >= 10 && node.objects > 4 * nodes[node.parent].objects &&
                            !is_class_or_thread(labels[node.name]));
    }
    for (NodeId id = nodes.size() - 1; id > MergedTree::root; --id) {
        const MergedTree::Node& node = nodes[id];
        const Label& above = labels[nodes[node.parent].name];
        const bool has_name = !labels[node.field].holder.empty() || !labels[node.name].holder.empty() ||
                              node.parent == MergedTree::root || above.role == Role::group;
        const auto weight = static_cast<uint64_t>(std::abs(weights_[id]));
        if (has_name && !is_in_crowd_[node.parent] && weight >= least_weight) {
            top_of_[id] = id;
            tops_.push_back(id);
            continue;
        }
        weights_[node.parent] += weights_[id];
        NodeId& heaviest = heaviest_child_[node.parent];
        heaviest = heaviest == MergedTree::root || std::abs(weights_[id]) >= std::abs(weights_[heaviest])
                       ? id
                       : heaviest;
    }
    for (NodeId id = 1; id < nodes.size(); ++id) {
        top_of_[id] = top_of_[id] == id ? id : top_of_[nodes[id].parent];
    }
}

NodeId Holdings::pile_of(NodeId top) const {
    NodeId node = top;
    while (!is_in_crowd_[node] || labels_[nodes_[node].name].role == Role::container ||
           labels_[nodes_[node].name].role == Role::thread_local_entry) {
        const NodeId child = heaviest_child_[node];
        if (child == MergedTree::root || std::abs(weights_[child]) * 3 < std::abs(weights_[top])) {
            break;
        }
        node = child;
    }
    return node;
}

bool Holdings::is_mixed(NodeId pile) const {
    const Label& name = labels_[nodes_[pile].name];
    // An array that is mostly null is a pile itself.
    const bool holds_more = std::abs(weights_[pile]) > 2 * std::abs(own_weights_[pile]);
    return name.role == Role::group || name.role == Role::elided || !name.holder.empty() ||
           (!is_in_crowd_[pile] && holds_more);
}

}  // namespace perf_java::heap

#include "heap/findings/path_tree.h"

#include "heap/findings/largest.h"
#include "heap/progress.h"

namespace perf_java::heap {
namespace {

/// A breadth-first search. An object with a node has been reached.
class PathSearch {
public:
    PathSearch(const DominatorTree& tree, Labels& labels, MergedTree& merged, BigArray<NodeId>& nodes)
        : tree_{tree},
          graph_{tree.graph()},
          labels_{labels},
          merged_{merged},
          nodes_{nodes},
          queue_{graph_.size()} {}

    void run() {
        for (const Graph::Root& root : graph_.roots()) {
            reach(root.object, MergedTree::root, labels_.of_root(root.kind));
        }
        spread();
        for (const Graph::Thread& thread : graph_.threads()) {
            // The outermost frames last longest.
            const std::span<const ObjectIndex> slots = graph_.slots(thread.object);
            for (uint32_t slot = slots.size(); slot-- > slots.size() - thread.depths.size();) {
                reach(slots[slot], nodes_[thread.object], labels_.of_slot(thread.object, slot));
            }
        }
        spread();
        for (const Strength strength : {Strength::soft, Strength::weak, Strength::finalizing}) {
            strength_ = strength;
            for (const ObjectIndex reference : references_[static_cast<size_t>(strength)]) {
                const uint32_t slot = graph_.kind_of(reference).referent_slot;
                reach(graph_.slots(reference)[slot], nodes_[reference], labels_.of_slot(reference, slot));
            }
            spread();
        }
        const LabelId no_root = labels_.table().intern({"no GC root"});
        const DominatorTree::Range unreachable = tree_.all_of(Strength::unreachable);
        for (Position top = unreachable.first; top < unreachable.end; top = tree_.end_of(top)) {
            reach(tree_.object_at(top), MergedTree::root, no_root);
            spread();
        }
    }

private:
    void reach(ObjectIndex object, NodeId parent, LabelId field) {
        if (nodes_[object] == MergedTree::root) {
            nodes_[object] =
                merged_.add(parent, field, labels_.of_object(object), graph_.shallow_size(object));
            queue_[reached_++] = object;
        }
    }

    void spread() {
        // The queue tells what is needed soon, so the waits for memory overlap.
        constexpr size_t look_ahead = 8;
        for (; next_ < reached_; ++next_) {
            if (next_ + 3 * look_ahead < reached_) {
                graph_.prefetch(queue_[next_ + 3 * look_ahead]);
                fetch_early(&nodes_[queue_[next_ + 3 * look_ahead]]);
                fetch_early(graph_.slots(queue_[next_ + 2 * look_ahead]).data());
                const std::span<const ObjectIndex> soon = graph_.slots(queue_[next_ + look_ahead]);
                for (const ObjectIndex target : soon.first(std::min(soon.size(), look_ahead))) {
                    prefetch(target);
                }
            }
            const ObjectIndex object = queue_[next_];
            const Graph::Kind& kind = graph_.kind_of(object);
            const std::span<const ObjectIndex> slots = graph_.slots(object);
            const bool has_locals = graph_.as_thread(object) != nullptr;
            for (uint32_t slot = 0; slot <= slots.size(); ++slot) {
                if (slot + 2 * look_ahead < slots.size()) {
                    prefetch(slots[slot + 2 * look_ahead]);
                }
                const ObjectIndex target = slot < slots.size() ? slots[slot] : kind.class_object;
                if (target == no_object || nodes_[target] != MergedTree::root ||
                    (has_locals && slot >= kind.fields && slot < slots.size())) {
                    continue;
                }
                if (slot == kind.referent_slot && kind.referent_strength > strength_) {
                    references_[static_cast<size_t>(kind.referent_strength)].push_back(object);
                } else {
                    reach(target, nodes_[object], labels_.of_slot(object, slot));
                }
            }
            progress_.show(next_);
        }
    }

    void prefetch(ObjectIndex object) const {
        graph_.prefetch(object);
        fetch_early(&nodes_[object]);
    }

    const DominatorTree& tree_;
    const Graph& graph_;
    Labels& labels_;
    MergedTree& merged_;
    BigArray<NodeId>& nodes_;
    BigArray<ObjectIndex> queue_;
    size_t next_ = 0;
    size_t reached_ = 0;
    Strength strength_ = Strength::strong;
    /// Those whose referents wait for their strength's turn.
    std::array<std::vector<ObjectIndex>, strength_count> references_;
    Progress progress_{"Finding paths", graph_.size()};
};

}  // namespace

std::vector<Step> steps_to(const MergedTree& paths, NodeId node, const LabelTable& labels) {
    std::vector<Step> steps(paths[node].depth);
    for (; node != MergedTree::root; node = paths[node].parent) {
        steps[paths[node].depth - 1] = {labels[paths[node].field].text, labels[paths[node].name].text,
                                        paths[node].repeats};
    }
    return steps;
}

LabelId last_holder(const MergedTree& paths, NodeId node, const LabelTable& labels,
                    std::initializer_list<Role> roles) {
    for (; node != MergedTree::root; node = paths[node].parent) {
        for (const LabelId label : {paths[node].name, paths[node].field}) {
            if (std::ranges::count(roles, labels[label].role) > 0) {
                return label;
            }
        }
    }
    return LabelTable::none;
}

PathTree::PathTree(const DominatorTree& tree, Labels& labels)
    : labels_{labels.table()}, merged_{tree.graph().size()}, nodes_{size_t{tree.graph().size()} + 1} {
    PathSearch{tree, labels, merged_, nodes_}.run();
}

std::string PathTree::holder_of(NodeId node) const {
    return labels_[last_holder(merged_, node, labels_,
                               {Role::own_field, Role::variable, Role::thread, Role::class_object})]
        .holder;
}

std::vector<ClassPaths> PathTree::paths_to(const std::vector<LabelId>& names, size_t most_paths) const {
    ById<std::vector<NodeId>> ends;
    for (const LabelId name : names) {
        ends[name];
    }
    for (NodeId node = 1; node < merged_.nodes().size(); ++node) {
        if (const auto found = ends.find(merged_[node].name); found != ends.end()) {
            found.value().push_back(node);
        }
    }
    std::vector<ClassPaths> classes;
    for (const LabelId name : names) {
        std::vector<NodeId>& nodes = ends[name];
        ClassPaths paths{labels_[name].text};
        for (const NodeId node : nodes) {
            paths.omitted.count += merged_[node].objects;
            paths.omitted.bytes += merged_[node].bytes;
        }
        keep_largest(nodes, most_paths, [&](NodeId node) { return merged_[node].bytes; });
        for (const NodeId node : nodes) {
            paths.paths.push_back(
                {heap::steps_to(merged_, node, labels_), merged_[node].objects, merged_[node].bytes});
            paths.omitted.count -= merged_[node].objects;
            paths.omitted.bytes -= merged_[node].bytes;
        }
        if (!nodes.empty()) {
            classes.push_back(std::move(paths));
        }
    }
    return classes;
}

}  // namespace perf_java::heap

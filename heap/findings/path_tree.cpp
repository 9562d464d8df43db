#include "heap/findings/path_tree.h"

#include <map>

#include "heap/findings/largest.h"
#include "heap/progress.h"

namespace perf_java::heap {
namespace {

/// A breadth-first search. `mark(object, holder, field)` gives each object a number other than 0 as it is
/// reached.
template <typename Mark>
class PathSearch {
public:
    PathSearch(const DominatorTree& tree, Labels& labels, BigArray<uint32_t>& marks, Mark mark)
        : tree_{tree},
          graph_{tree.graph()},
          labels_{labels},
          marks_{marks},
          mark_{mark},
          queue_{graph_.size()} {}

    void run() {
        for (const Graph::Root& root : graph_.roots()) {
            reach(root.object, no_object, labels_.of_root(root.kind));
        }
        spread();
        for (const Graph::Thread& thread : graph_.threads()) {
            // The outermost frames last longest.
            const std::span<const ObjectIndex> slots = graph_.slots(thread.object);
            for (uint32_t slot = slots.size(); slot-- > slots.size() - thread.depths.size();) {
                reach(slots[slot], thread.object, labels_.of_slot(thread.object, slot));
            }
        }
        spread();
        for (const Strength strength : {Strength::soft, Strength::weak, Strength::finalizing}) {
            strength_ = strength;
            for (const ObjectIndex reference : references_[static_cast<size_t>(strength)]) {
                const uint32_t slot = graph_.kind_of(reference).referent_slot;
                reach(graph_.slots(reference)[slot], reference, labels_.of_slot(reference, slot));
            }
            spread();
        }
        const LabelId no_root = labels_.table().intern({"no GC root"});
        const DominatorTree::Range unreachable = tree_.all_of(Strength::unreachable);
        for (Position top = unreachable.first; top < unreachable.end; top = tree_.end_of(top)) {
            reach(tree_.object_at(top), no_object, no_root);
            spread();
        }
    }

private:
    void reach(ObjectIndex object, ObjectIndex holder, LabelId field) {
        if (marks_[object] == 0) {
            marks_[object] = mark_(object, holder, field);
            queue_[reached_++] = object;
        }
    }

    void spread() {
        // The queue tells what is needed soon, so the waits for memory overlap.
        constexpr size_t look_ahead = 8;
        for (; next_ < reached_; ++next_) {
            if (next_ + 3 * look_ahead < reached_) {
                graph_.prefetch(queue_[next_ + 3 * look_ahead]);
                fetch_early(&marks_[queue_[next_ + 3 * look_ahead]]);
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
                if (target == no_object || marks_[target] != 0 ||
                    (has_locals && slot >= kind.fields && slot < slots.size())) {
                    continue;
                }
                if (slot == kind.referent_slot && kind.referent_strength > strength_) {
                    references_[static_cast<size_t>(kind.referent_strength)].push_back(object);
                } else {
                    reach(target, object, labels_.of_slot(object, slot));
                }
            }
            progress_.show(next_);
        }
    }

    void prefetch(ObjectIndex object) const {
        graph_.prefetch(object);
        fetch_early(&marks_[object]);
    }

    const DominatorTree& tree_;
    const Graph& graph_;
    Labels& labels_;
    BigArray<uint32_t>& marks_;
    Mark mark_;
    BigArray<ObjectIndex> queue_;
    size_t next_ = 0;
    size_t reached_ = 0;
    Strength strength_ = Strength::strong;
    /// Those whose referents wait for their strength's turn.
    std::array<std::vector<ObjectIndex>, strength_count> references_;
    Progress progress_{"Finding paths", graph_.size()};
};

/// The wanted objects, and those on their paths.
std::vector<bool> on_paths_to(const std::function<bool(ObjectIndex)>& is_wanted, const DominatorTree& tree,
                              Labels& labels) {
    const size_t count = size_t{tree.graph().size()} + 1;
    // A root is its own holder.
    BigArray<ObjectIndex> holders{count};
    PathSearch{
        tree, labels, holders,
        [](ObjectIndex object, ObjectIndex holder, LabelId) { return holder == no_object ? object : holder; }}
        .run();
    std::vector<bool> is_on_path(count);
    for (ObjectIndex wanted = 1; wanted < count; ++wanted) {
        for (ObjectIndex object = is_wanted(wanted) ? wanted : no_object; !is_on_path[object];
             object = holders[object]) {
            is_on_path[object] = true;
        }
    }
    return is_on_path;
}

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

std::vector<Kin> kins_of(const Graph& graph, Labels& labels, const std::vector<ClassIndex>& classes,
                         size_t most) {
    std::map<LabelId, Kin> by_name;
    const auto add = [&](LabelId name, uint64_t objects, uint64_t bytes) {
        Kin& kin = by_name[name];
        kin = {name, kin.objects + objects, kin.bytes + bytes};
    };
    const auto set_apart = [&](ObjectIndex object) {
        if (std::ranges::binary_search(classes, graph.class_of(object))) {
            add(labels.of_instances(graph.class_of(object)), -1, -graph.shallow_size(object));
            add(labels.of_object(object), 1, graph.shallow_size(object));
        }
    };
    for (const ClassIndex type : classes) {
        add(labels.of_instances(type), graph.classes()[type].objects, graph.classes()[type].bytes);
    }
    for (const Graph::Thread& thread : graph.threads()) {
        set_apart(thread.object);
    }
    for (const ClassRecord& record : graph.dump().census().tally.classes) {
        set_apart(graph.ids().find(record.id));
    }
    std::vector<Kin> kins;
    for (const auto& [name, kin] : by_name) {
        if (kin.objects > 0) {
            kins.push_back(kin);
        }
    }
    keep_largest(kins, most, &Kin::bytes);
    return kins;
}

PathTree::PathTree(const DominatorTree& tree, Labels& labels, size_t most_steps,
                   const std::function<bool(ObjectIndex)>& is_wanted)
    : labels_{labels.table()}, merged_{most_steps} {
    const std::vector<bool> is_on_path =
        is_wanted ? on_paths_to(is_wanted, tree, labels) : std::vector<bool>{};
    const NodeId unwanted = is_wanted ? merged_.add_group(LabelTable::others) : MergedTree::root;
    nodes_ = BigArray<NodeId>{size_t{tree.graph().size()} + 1};
    PathSearch{tree, labels, nodes_,
               [&](ObjectIndex object, ObjectIndex holder, LabelId field) {
                   return unwanted != MergedTree::root && !is_on_path[object]
                              ? unwanted
                              : merged_.add(nodes_[holder], field, labels.of_object(object), object, tree);
               }}
        .run();
    merged_.finish();
}

std::string PathTree::holder_of(NodeId node) const {
    return labels_[last_holder(merged_, node, labels_,
                               {Role::own_field, Role::variable, Role::thread, Role::class_object})]
        .holder;
}

std::vector<ClassPaths> PathTree::paths_to(const std::vector<Kin>& kins, size_t most_paths) const {
    ById<std::vector<NodeId>> ends;
    for (const Kin& kin : kins) {
        ends[kin.name];
    }
    for (NodeId node = 1; node < merged_.nodes().size(); ++node) {
        if (const auto found = ends.find(merged_[node].name); found != ends.end()) {
            found.value().push_back(node);
        }
    }
    std::vector<ClassPaths> classes;
    for (const Kin& kin : kins) {
        std::vector<NodeId>& nodes = ends[kin.name];
        ClassPaths paths{.name = labels_[kin.name].text, .omitted = {kin.objects, kin.bytes}};
        keep_largest(nodes, most_paths, [&](NodeId node) { return merged_[node].bytes; });
        for (const NodeId node : nodes) {
            paths.paths.push_back(
                {heap::steps_to(merged_, node, labels_), merged_[node].objects, merged_[node].bytes});
            // A hidden class shares its label with others that may not have been asked for.
            paths.omitted.count -= std::min(paths.omitted.count, merged_[node].objects);
            paths.omitted.bytes -= std::min(paths.omitted.bytes, merged_[node].bytes);
        }
        classes.push_back(std::move(paths));
    }
    return classes;
}

}  // namespace perf_java::heap

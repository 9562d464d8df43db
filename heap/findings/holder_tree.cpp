#include "heap/findings/holder_tree.h"

#include <numeric>

#include "heap/findings/largest.h"
#include "heap/progress.h"

namespace perf_java::heap {

class HolderTree::Builder {
public:
    Builder(HolderTree& result, const DominatorTree& tree, const PathTree& paths, Labels& labels)
        : result_{result}, tree_{tree}, graph_{tree.graph()}, paths_{paths}, labels_{labels} {}

    void build() {
        for (const Graph::Root& root : graph_.roots()) {
            place(tree_.position_of(root.object), MergedTree::root, labels_.of_root(root.kind));
        }
        Progress progress{"Merging holders", graph_.size()};
        for (size_t index = 0; index < strength_count; ++index) {
            const Strength strength{static_cast<uint8_t>(index)};
            const DominatorTree::Range range = tree_.all_of(strength);
            const bool is_group = strength != Strength::strong && range.first < range.end;
            const NodeId top = result_.groups_[index] =
                is_group
                    ? result_.merged_.add_group(labels_.table().intern({group_name(strength), Role::group}))
                    : MergedTree::root;
            for (Position next_top = range.first, position = range.first; position < range.end; ++position) {
                if (position == next_top) {
                    place_by_path(position, top, strength);
                    next_top = tree_.end_of(position);
                }
                prefetch_after(position);
                place_children(position);
                progress.show(position);
            }
        }
    }

private:
    /// The positions tell what is needed soon, so the waits for memory overlap.
    void prefetch_after(Position position) const {
        if (position + 32 <= graph_.size()) {
            tree_.prefetch_after(position);
            paths_.prefetch(tree_.object_at(position + 32));
            tree_.prefetch_position_of(tree_.object_at(position + 32));
            fetch_early(graph_.slots(tree_.object_at(position + 16)).data());
        }
    }

    void place_children(Position position) {
        const DominatorTree::Range below = tree_.below(position);
        if (below.first == below.end) {
            return;
        }
        const ObjectIndex object = tree_.object_at(position);
        const Graph::Kind& kind = graph_.kind_of(object);
        const std::span<const ObjectIndex> slots = graph_.slots(object);
        for (uint32_t slot = 0; slot <= slots.size(); ++slot) {
            if (slot + 16 < slots.size()) {
                graph_.prefetch(slots[slot + 16]);
                paths_.prefetch(slots[slot + 16]);
                tree_.prefetch_position_of(slots[slot + 16]);
            }
            const ObjectIndex target = slot < slots.size() ? slots[slot] : kind.class_object;
            if (target != no_object && slot != kind.referent_slot && tree_.retains(position, target)) {
                place(tree_.position_of(target), nodes_[position], labels_.of_slot(object, slot));
            }
        }
        const bool has_many_holders =
            graph_.as_class(object) != no_class || graph_.as_thread(object) != nullptr;
        for (Position child = below.first; child < below.end; child = tree_.end_of(child)) {
            if (has_many_holders) {
                place_by_path(child, nodes_[position], Strength::strong);
            } else {
                place(child, nodes_[position], LabelTable::shared);
            }
        }
    }

    /// Where the dominator says nothing about an object, the nearest holder on its path keeps it apart from
    /// others of its class. Every executor, for one, is held both by a field and by its threads.
    void place_by_path(Position position, NodeId parent, Strength strength) {
        if (nodes_[position] != MergedTree::root) {
            return;
        }
        LabelTable& table = labels_.table();
        const ObjectIndex object = tree_.object_at(position);
        const bool has_own_name = graph_.as_class(object) != no_class || graph_.as_thread(object) != nullptr;
        LabelId& field = fields_by_path_[pack_ids(static_cast<uint32_t>(strength), paths_.node_of(object))];
        if (field == LabelTable::none && !has_own_name) {
            const std::string holder = strength == Strength::finalizing
                                           ? "the queue of finalizers and cleaners"
                                           : paths_.holder_of(paths_.node_of(object));
            field =
                strength == Strength::strong
                    ? table.intern({holder.empty() ? "..." : holder + " and others", Role::shared, holder})
                    : table.intern({strength == Strength::soft ? holder : "", Role::referent, holder});
        }
        const LabelId plain = strength == Strength::strong ? LabelTable::shared : LabelTable::none;
        place(position, parent, has_own_name ? plain : field);
    }

    void place(Position position, NodeId parent, LabelId field) {
        if (nodes_[position] != MergedTree::root) {
            return;
        }
        const ObjectIndex object = tree_.object_at(position);
        const LabelId name =
            graph_.class_of(object) == entry_class_ ? thread_local_label(object) : labels_.of_object(object);
        const NodeId node = nodes_[position] = result_.merged_.add(parent, field, name, object, tree_);
        if (node >= result_.votes_.size()) {
            result_.votes_.resize(node + 1);
        }
        Vote& vote = result_.votes_[node];
        vote.path = vote.lead == 0 ? paths_.node_of(object) : vote.path;
        vote.lead = vote.path == paths_.node_of(object) ? vote.lead + 1 : vote.lead - 1;
    }

    /// An entry is named after the field that holds its key.
    LabelId thread_local_label(ObjectIndex entry) {
        const uint32_t slot = graph_.kind_of(entry).referent_slot;
        const ObjectIndex key = slot == no_slot ? no_object : graph_.slots(entry)[slot];
        const bool is_gone = key == no_object || tree_.strength_of(key) > Strength::soft;
        const NodeId path = is_gone ? MergedTree::root : paths_.node_of(key);
        LabelId& label = thread_locals_[path];
        if (label == LabelTable::none) {
            const std::string holder = paths_.holder_of(path);
            const std::string name = is_gone          ? "a ThreadLocal that was dropped without remove()"
                                     : holder.empty() ? "a ThreadLocal"
                                                      : "the ThreadLocal in " + holder;
            label = labels_.table().intern({"entry of " + name, Role::thread_local_entry, name});
        }
        return label;
    }

    HolderTree& result_;
    const DominatorTree& tree_;
    const Graph& graph_;
    const PathTree& paths_;
    Labels& labels_;
    const ClassIndex entry_class_ = graph_.classes().by_name("java.lang.ThreadLocal$ThreadLocalMap$Entry");
    /// By position.
    BigArray<NodeId> nodes_{size_t{graph_.size()} + 1};
    /// By the node of the key's path.
    ById<LabelId> thread_locals_;
    /// By strength and path.
    ById<LabelId> fields_by_path_;
};

HolderTree::HolderTree(const DominatorTree& tree, const PathTree& paths, Labels& labels, size_t most_steps)
    : labels_{labels.table()}, merged_{most_steps}, paths_{paths.merged()} {
    Builder{*this, tree, paths, labels}.build();
    merged_.finish();
    votes_.resize(nodes().size());
    retained_.resize(nodes().size());
    for (NodeId node = nodes().size() - 1; node > MergedTree::root; --node) {
        retained_[node] += merged_[node].bytes;
        retained_[merged_[node].parent] += retained_[node];
    }
    sort_children();
}

void HolderTree::sort_children() {
    children_.resize(nodes().size() - 1);
    std::iota(children_.begin(), children_.end(), 1);
    std::ranges::sort(children_, {},
                      [&](NodeId node) { return std::tuple{merged_[node].parent, ~retained_[node], node}; });
    child_starts_.resize(nodes().size() + 1);
    for (const NodeId node : children_) {
        ++child_starts_[merged_[node].parent + 1];
    }
    std::partial_sum(child_starts_.begin(), child_starts_.end(), child_starts_.begin());
}

Strength HolderTree::strength_of(NodeId node) const {
    while (merged_[node].parent != MergedTree::root) {
        node = merged_[node].parent;
    }
    const auto* group = std::ranges::find(groups_, node);
    return Strength{static_cast<uint8_t>(group == groups_.end() ? 0 : group - groups_.begin())};
}

std::string HolderTree::holder_name(NodeId node) const {
    const std::string& by_name = labels_[merged_[node].name].holder;
    const std::string& by_field = labels_[merged_[node].field].holder;
    if (!by_name.empty() || !by_field.empty()) {
        return by_name.empty() ? by_field : by_name;
    }
    return labels_[last_holder(paths_, votes_[node].path, labels_,
                               {Role::own_field, Role::variable, Role::thread, Role::class_object})]
        .holder;
}

std::string HolderTree::anchor_name(NodeId node) const {
    LabelId anchor = last_holder(merged_, merged_[node].parent, labels_, {Role::thread_local_entry});
    if (labels_[merged_[node].field].role == Role::variable) {
        anchor = last_holder(merged_, node, labels_, {Role::thread});
    } else if (anchor == LabelTable::none) {
        // The outermost field that holds little else tells one `Box.map` from another.
        for (NodeId above = merged_[node].parent;
             above != MergedTree::root && retained_[above] / 5 * 4 <= retained_[node];
             above = merged_[above].parent) {
            const Role role = labels_[merged_[above].field].role;
            anchor = role == Role::own_field || role == Role::variable ? merged_[above].field : anchor;
            if (role == Role::variable) {
                break;
            }
        }
        anchor = anchor != LabelTable::none
                     ? anchor
                     : last_holder(merged_, merged_[node].parent, labels_, {Role::variable, Role::thread});
    }
    return labels_[anchor].holder == holder_name(node) ? "" : labels_[anchor].holder;
}

Holder HolderTree::rows(size_t most_nodes) const {
    // A parent is no smaller than its child and has a lower id, so it is kept too.
    Largest largest{most_nodes};
    for (NodeId node = 1; node < nodes().size(); ++node) {
        largest.offer(retained_[node], node);
    }
    std::vector<bool> is_kept(nodes().size());
    for (const Largest::Entry entry : largest.take()) {
        is_kept[entry.item] = true;
    }
    const auto row_of = [&](const auto& self, NodeId node) -> Holder {
        Holder row{labels_[merged_[node].field].text, labels_[merged_[node].name].text, merged_[node].objects,
                   merged_[node].bytes, retained_[node]};
        if (merged_[node].depth == 1 && is_shared(node) &&
            retained_[node] > retained_[MergedTree::root] / 1000) {
            row.path = path_of(node);
        }
        for (const NodeId child : children(node)) {
            if (is_kept[child]) {
                row.children.push_back(self(self, child));
            } else {
                ++row.omitted.count;
                row.omitted.bytes += retained_[child];
            }
        }
        return row;
    };
    return row_of(row_of, MergedTree::root);
}

std::vector<uint32_t> HolderTree::place_of(NodeId node) const {
    std::vector<uint32_t> place(merged_[node].depth);
    for (; node != MergedTree::root; node = merged_[node].parent) {
        const std::span<const NodeId> siblings = children(merged_[node].parent);
        place[merged_[node].depth - 1] = std::ranges::find(siblings, node) - siblings.begin();
    }
    return place;
}

}  // namespace perf_java::heap

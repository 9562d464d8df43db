#include "heap/findings/growth.h"

#include <map>

#include "heap/findings/holdings.h"

namespace perf_java::heap {
namespace {

std::vector<ClassChange> class_changes(const Snapshot& before, const Snapshot& after) {
    std::map<std::string, ClassChange> by_name;
    for (const Snapshot* side : {&before, &after}) {
        for (const ClassRow& row : side->classes) {
            ClassChange& change = by_name[class_name_of(row.name, ClassSpelling::steady)];
            (side == &before ? change.instances_before : change.instances_after) += row.instances;
            (side == &before ? change.bytes_before : change.bytes_after) += row.shallow_bytes;
        }
    }
    std::vector<ClassChange> changes;
    for (auto& [name, change] : by_name) {
        if (bytes_gained(change) != 0 || change.instances_before != change.instances_after) {
            change.name = name;
            changes.push_back(std::move(change));
        }
    }
    std::ranges::stable_sort(changes, std::greater{}, bytes_gained<ClassChange>);
    return changes;
}

/// Two holder trees laid over each other, without their garbage.
class Overlay {
public:
    Overlay(const HolderTree& before, const HolderTree& after) : trees_{&before, &after} {
        tsl::robin_map<std::pair<uint64_t, uint64_t>, NodeId, IdHash> children;
        for (size_t side = 0; side < trees_.size(); ++side) {
            const HolderTree& tree = *trees_[side];
            std::vector<NodeId> places(tree.nodes().size());
            for (NodeId id = 1; id < places.size(); ++id) {
                MergedTree::Node node = tree.nodes()[id];
                if (tree.strength_of(id) == Strength::weak || tree.strength_of(id) == Strength::unreachable) {
                    continue;
                }
                node.parent = places[node.parent];
                const auto [entry, is_new] =
                    children.emplace(std::pair{node.parent, pack_ids(node.field, node.name)}, nodes_.size());
                if (is_new) {
                    nodes_.push_back(node);
                    origins_.emplace_back();
                }
                places[id] = entry->second;
                origins_[places[id]][side] = id;
                nodes_[places[id]].objects = std::max(nodes_[places[id]].objects, node.objects);
            }
        }
    }

    std::vector<HolderChange> changes() const {
        std::vector<int64_t> weights(nodes_.size());
        uint64_t moved = 0;
        for (NodeId node = 1; node < nodes_.size(); ++node) {
            weights[node] = static_cast<int64_t>(on_side(1, node).bytes - on_side(0, node).bytes);
            moved += std::abs(weights[node]);
        }
        const uint64_t least = std::max(moved / 100, trees_[1]->retained(MergedTree::root) / 1000) + 1;
        const Holdings holdings{nodes_, trees_[0]->labels(), std::move(weights), least};

        // A holder that has moved in the dominator tree is in two places, whose changes cancel.
        std::vector<NodeId> tops = holdings.tops();
        std::ranges::stable_sort(tops, std::greater{}, [&](NodeId top) { return holdings.weight(top); });
        std::vector<HolderChange> changes;
        std::map<std::string, size_t> rows_by_name;
        std::map<NodeId, size_t> rows_by_top;
        for (const NodeId top : tops) {
            HolderChange change = described(top, holdings.pile_of(top));
            const auto [row, is_new] = rows_by_name.emplace(change.holder, changes.size());
            if (is_new) {
                changes.push_back(std::move(change));
            }
            rows_by_top[top] = row->second;
        }
        for (NodeId node = 1; node < nodes_.size(); ++node) {
            if (const NodeId top = holdings.top_of(node); top != MergedTree::root) {
                changes[rows_by_top[top]].bytes_before += on_side(0, node).bytes;
                changes[rows_by_top[top]].bytes_after += on_side(1, node).bytes;
            }
        }
        std::erase_if(changes, [&](const HolderChange& change) {
            return static_cast<uint64_t>(std::abs(bytes_gained(change))) < least;
        });
        std::ranges::stable_sort(changes, std::greater{}, bytes_gained<HolderChange>);
        return changes;
    }

private:
    /// The root, which has no objects, stands for a node that this side lacks.
    const MergedTree::Node& on_side(size_t side, NodeId node) const {
        return trees_[side]->nodes()[origins_[node][side]];
    }

    HolderChange described(NodeId top, NodeId pile) const {
        const size_t side = origins_[pile][1] != MergedTree::root ? 1 : 0;
        const HolderTree& tree = *trees_[side];
        const std::string holder = tree.holder_name(origins_[top][side]);
        const bool is_shared = tree.is_shared(origins_[top][side]);
        return {.holder = holder.empty() ? tree.labels()[nodes_[top].name].text
                                         : holder + (is_shared ? " and others" : ""),
                .name = tree.labels()[nodes_[pile].name].text,
                .objects_before = on_side(0, pile).objects,
                .objects_after = on_side(1, pile).objects,
                .path = tree.path_of(origins_[pile][side])};
    }

    std::array<const HolderTree*, 2> trees_;
    std::vector<MergedTree::Node> nodes_{1};
    /// Each node's id in the two trees.
    std::vector<std::array<NodeId, 2>> origins_{1};
};

}  // namespace

Growth compare_heaps(const Snapshot& before, const Snapshot& after) {
    Growth growth{before.dump, after.dump, class_changes(before, after)};
    if (before.holders && after.holders) {
        growth.holders = Overlay{*before.holders, *after.holders}.changes();
    }
    return growth;
}

}  // namespace perf_java::heap

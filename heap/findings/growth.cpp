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
    Overlay(const Snapshot& before, const Snapshot& after) : trees_{&*before.holders, &*after.holders} {
        tsl::robin_map<std::pair<uint64_t, uint64_t>, NodeId, IdHash> children;
        for (size_t side = 0; side < trees_.size(); ++side) {
            const HolderTree& tree = *trees_[side];
            std::vector<NodeId> places(tree.nodes().size());
            for (NodeId id = 1; id < places.size(); ++id) {
                MergedTree::Node node = tree.nodes()[id];
                if (is_garbage(tree.strength_of(id), (side == 0 ? before : after).dump)) {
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
        std::array<uint64_t, 2> totals{};
        for (NodeId node = 1; node < nodes_.size(); ++node) {
            weights[node] = static_cast<int64_t>(on_side(1, node).bytes - on_side(0, node).bytes);
            totals = {totals[0] + on_side(0, node).bytes, totals[1] + on_side(1, node).bytes};
        }
        const auto least = static_cast<int64_t>(std::ranges::max(totals) / 1000 + 1);
        const Holdings holdings{nodes_, trees_[0]->labels(), std::move(weights),
                                static_cast<uint64_t>(least)};

        std::vector<HolderChange> changes;
        std::vector<LabelId> piled_names;
        ById<size_t> rows_by_top;
        for (const std::vector<NodeId>& tops : grouped_tops(holdings)) {
            int64_t sum = 0;
            for (const NodeId top : tops) {
                sum += holdings.weight(top);
                rows_by_top[top] = changes.size();
            }
            const NodeId main = std::ranges::max(
                tops, {}, [&](NodeId top) { return sum < 0 ? -holdings.weight(top) : holdings.weight(top); });
            const NodeId pile = holdings.pile_of(main);
            piled_names.push_back(holdings.is_mixed(pile) ? LabelTable::none : nodes_[pile].name);
            changes.push_back(described(main, pile));
            changes.back().name = holdings.is_mixed(pile) ? "objects of many classes"
                                                          : trees_[0]->labels()[nodes_[pile].name].text;
        }
        for (NodeId node = 1; node < nodes_.size(); ++node) {
            if (const auto row = rows_by_top.find(holdings.top_of(node)); row != rows_by_top.end()) {
                HolderChange& change = changes[row->second];
                change.bytes_before += on_side(0, node).bytes;
                change.bytes_after += on_side(1, node).bytes;
                if (const LabelId name = piled_names[row->second];
                    name == LabelTable::none || name == nodes_[node].name) {
                    change.objects_before += on_side(0, node).objects;
                    change.objects_after += on_side(1, node).objects;
                }
            }
        }
        std::erase_if(changes,
                      [&](const HolderChange& change) { return std::abs(bytes_gained(change)) < least; });
        std::ranges::stable_sort(changes, std::greater{}, bytes_gained<HolderChange>);
        return changes;
    }

private:
    /// The root, which has no objects, stands for a node that this side lacks.
    const MergedTree::Node& on_side(size_t side, NodeId node) const {
        return trees_[side]->nodes()[origins_[node][side]];
    }
    size_t last_side_with(NodeId node) const { return origins_[node][1] != MergedTree::root ? 1 : 0; }
    template <typename Result>
    Result ask(Result (HolderTree::*question)(NodeId) const, NodeId node) const {
        return (trees_[last_side_with(node)]->*question)(origins_[node][last_side_with(node)]);
    }

    /// A holder moves in the dominator tree when something else comes to share its objects, if only a request
    /// that is passing through. So what is shared, or on one side only, joins the one holding of its name
    /// that stayed in its place, and their changes cancel. Several that stayed are different holders.
    std::vector<std::vector<NodeId>> grouped_tops(const Holdings& holdings) const {
        struct Namesakes {
            std::vector<NodeId> staying;
            std::vector<NodeId> moving;
        };
        std::map<std::string, Namesakes> by_name;
        for (const NodeId top : holdings.tops()) {
            const bool stays =
                std::ranges::count(origins_[top], MergedTree::root) == 0 && !ask(&HolderTree::is_shared, top);
            Namesakes& namesakes = by_name[name_of(top)];
            (stays ? namesakes.staying : namesakes.moving).push_back(top);
        }
        std::vector<std::vector<NodeId>> groups;
        for (auto& [name, namesakes] : by_name) {
            for (const NodeId top : namesakes.staying) {
                (namesakes.staying.size() == 1 ? namesakes.moving : groups.emplace_back()).push_back(top);
            }
            if (!namesakes.moving.empty()) {
                groups.push_back(std::move(namesakes.moving));
            }
        }
        return groups;
    }

    std::string name_of(NodeId top) const {
        const std::string holder = ask(&HolderTree::holder_name, top);
        return holder.empty() ? trees_[0]->labels()[nodes_[top].name].text : holder;
    }

    HolderChange described(NodeId main, NodeId pile) const {
        const bool is_shared = ask(&HolderTree::is_shared, main);
        const std::string anchor = ask(&HolderTree::anchor_name, main);
        return {.holder = name_of(main) + (is_shared ? " and others" : "") +
                          (anchor.empty() ? "" : ", under " + anchor),
                .path = ask(&HolderTree::path_of, pile)};
    }

    std::array<const HolderTree*, 2> trees_;
    std::vector<MergedTree::Node> nodes_{1};
    /// Each node's id in the two trees.
    std::vector<std::array<NodeId, 2>> origins_{1};
};

/// What is missing from a cut dump may only be lost.
template <typename Change>
void drop_what_a_cut_explains(std::vector<Change>& changes, const Growth& growth) {
    std::erase_if(changes, [&](const Change& change) {
        return (bytes_gained(change) < 0 ? growth.after : growth.before).is_cut;
    });
}

}  // namespace

Growth compare_heaps(const Snapshot& before, const Snapshot& after) {
    Growth growth{before.dump, after.dump, class_changes(before, after)};
    if (before.holders && after.holders) {
        growth.holders = Overlay{before, after}.changes();
        drop_what_a_cut_explains(*growth.holders, growth);
    }
    drop_what_a_cut_explains(growth.classes, growth);
    return growth;
}

}  // namespace perf_java::heap

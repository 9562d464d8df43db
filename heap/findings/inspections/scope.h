#pragma once

#include "heap/findings/inspections/object_set.h"
#include "heap/findings/path_tree.h"

namespace perf_java::heap::waste {

/// The objects that the inspections may still count. At first these are the strongly and softly reachable
/// ones, without those that the JVM made for itself. An inspection takes out what no later one may count.
class Scope {
public:
    /// Both must outlive this.
    Scope(const DominatorTree& tree, const PathTree& paths);

    const Graph& graph() const { return graph_; }
    const DominatorTree& tree() const { return tree_; }
    const PathTree& paths() const { return paths_; }

    bool contains(ObjectIndex object) const { return open_.contains(object); }
    void take_out(ObjectIndex object) { open_.erase(object); }

    /// Whether `object` is not null, and is `owner` or would go with it.
    bool retains(ObjectIndex owner, ObjectIndex object) const {
        return object != no_object && (object == owner || tree_.retains(tree_.position_of(owner), object));
    }

    /// Calls `visit(object)`, in ascending order, for those of the classes for which `wants(type)` holds.
    template <typename Wants, typename Visit>
    void for_each(Wants wants, Visit visit) const {
        std::vector<uint8_t> is_wanted(graph_.classes().size());
        for (ClassIndex type = 0; type < is_wanted.size(); ++type) {
            is_wanted[type] = graph_.classes()[type].objects > 0 && wants(type);
        }
        if (std::ranges::count(is_wanted, 1) > 0) {
            open_.for_each([&](ObjectIndex object) {
                if (is_wanted[graph_.class_of(object)] != 0) {
                    visit(object);
                }
            });
        }
    }

    /// Calls `visit(holder, slot, target)` for each strong or soft reference to one of `targets` from a
    /// strongly or softly reachable object, in scope or not. It reads the whole graph.
    template <typename Visit>
    void for_each_reference_to(const ObjectSet& targets, Visit visit) const {
        reachable_.for_each([&](ObjectIndex holder) {
            const std::span<const ObjectIndex> slots = graph_.slots(holder);
            for (uint32_t slot = 0; slot < slots.size(); ++slot) {
                if (targets.contains(slots[slot]) && keeps_alive(holder, slot)) {
                    visit(holder, slot, slots[slot]);
                }
            }
        });
    }

    /// Those of `objects` that a static field holds, or several references.
    ObjectSet shared_among(const ObjectSet& objects) const;

private:
    bool keeps_alive(ObjectIndex holder, uint32_t slot) const {
        const Graph::Kind& kind = graph_.kind_of(holder);
        return slot != kind.referent_slot || kind.referent_strength <= Strength::soft;
    }
    void take_out_what_the_jvm_made();

    const DominatorTree& tree_;
    const Graph& graph_;
    const PathTree& paths_;
    ObjectSet reachable_;
    ObjectSet open_;
};

/// The field that `owner` declares, in the instances of `type`. Null unless it has this type of value.
const Field* declared_field(const HeapClass& type, ClassIndex owner, std::string_view name, ValueType value);

/// Its bits. Throws if the record is too short for it, which only a dump that has changed can be.
uint64_t read_field(const Dump& dump, const InstanceRecord& record, const Field& field);

}  // namespace perf_java::heap::waste

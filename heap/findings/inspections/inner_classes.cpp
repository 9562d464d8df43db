#include "heap/findings/inspections/inner_classes.h"

namespace perf_java::heap::waste {
namespace {

/// javac's name for the field is `this$` and the depth of nesting. The JDK's inner classes, such as the key
/// set of a map, need their outer, and nobody could change them.
std::vector<uint32_t> outer_slots_of(const ClassTable& classes, ClassIndex type) {
    std::vector<uint32_t> slots;
    uint32_t slot = 0;
    for (const Field& field : classes[type].fields) {
        if (field.type != ValueType::object) {
            continue;
        }
        if (field.name.starts_with("this$") && !is_jdk_class(classes[field.declared_by].name) &&
            type != classes.of_classes()) {
            slots.push_back(slot);
        }
        ++slot;
    }
    return slots;
}

/// The live threads, and the locals of a method of their own class. These most likely work for their outer.
ObjectSet running_objects(const Graph& graph) {
    ObjectSet running{graph};
    for (const Graph::Thread& thread : graph.threads()) {
        running.insert(thread.object);
        const auto locals = graph.slots(thread.object).subspan(graph.kind_of(thread.object).fields);
        for (size_t place = 0; place < thread.depths.size(); ++place) {
            const uint32_t depth = thread.depths[place];
            if (depth < thread.frames.size() && graph.frame(thread.frames[depth]).class_name ==
                                                    graph.classes()[graph.class_of(locals[place])].symbol) {
                running.insert(locals[place]);
            }
        }
    }
    return running;
}

class OuterSearch {
public:
    explicit OuterSearch(Scope& scope)
        : scope_{scope}, graph_{scope.graph()}, tree_{scope.tree()}, inners_{graph_}, outers_{graph_} {
        for (ClassIndex type = 0; type < graph_.classes().size(); ++type) {
            outer_slots_.push_back(outer_slots_of(graph_.classes(), type));
        }
    }

    GainTable run() {
        find_pairs();
        if (outers_.empty()) {
            return GainTable{scope_};
        }
        drop_outers_that_others_hold();
        drop_nested_outers();
        return count();
    }

private:
    template <typename Visit>
    void for_each_outer_of(ObjectIndex inner, Visit visit) const {
        for (const uint32_t slot : outer_slots_[graph_.class_of(inner)]) {
            visit(graph_.slots(inner)[slot]);
        }
    }

    void find_pairs() {
        const ObjectSet running = running_objects(graph_);
        scope_.for_each([&](ClassIndex type) { return !outer_slots_[type].empty(); },
                        [&](ObjectIndex inner) {
                            for_each_outer_of(inner, [&](ObjectIndex outer) {
                                if (scope_.contains(outer) && !running.contains(inner) &&
                                    graph_.as_class(outer) == no_class && !scope_.retains(outer, inner)) {
                                    inners_.insert(inner);
                                    outers_.insert(outer);
                                }
                            });
                        });
    }

    // A reference from what the outer itself retains goes when the outer does.
    void drop_outers_that_others_hold() {
        for (const Graph::Root& root : graph_.roots()) {
            outers_.erase(root.object);
        }
        scope_.for_each_reference_to(outers_, [&](ObjectIndex holder, uint32_t slot, ObjectIndex outer) {
            const bool is_from_inner = inners_.contains(holder) &&
                                       std::ranges::count(outer_slots_[graph_.class_of(holder)], slot) > 0;
            if (!is_from_inner && !scope_.retains(outer, holder)) {
                outers_.erase(outer);
            }
        });
    }

    void drop_nested_outers() {
        std::vector<Position> tops;
        outers_.for_each([&](ObjectIndex outer) { tops.push_back(tree_.position_of(outer)); });
        std::ranges::sort(tops);
        Position end = 0;
        for (const Position top : tops) {
            if (top < end) {
                outers_.erase(tree_.object_at(top));
            } else {
                end = tree_.end_of(top);
            }
        }
    }

    GainTable count() {
        GainTable gains{scope_};
        ObjectSet counted{graph_};
        inners_.for_each([&](ObjectIndex inner) {
            std::optional<uint64_t> bytes;
            for_each_outer_of(inner, [&](ObjectIndex outer) {
                if (outers_.contains(outer) && !scope_.retains(outer, inner)) {
                    bytes = bytes.value_or(0) + (counted.insert(outer) ? take(outer) : 0);
                }
            });
            if (bytes) {
                gains.add(inner, *bytes);
            }
        });
        return gains;
    }

    uint64_t take(ObjectIndex outer) {
        const Position top = tree_.position_of(outer);
        if (graph_.classes()[graph_.class_of(outer)].objects > 1) {
            for (Position position = top; position < tree_.end_of(top); ++position) {
                scope_.take_out(tree_.object_at(position));
            }
        }
        return tree_.retained_at(top);
    }

    Scope& scope_;
    const Graph& graph_;
    const DominatorTree& tree_;
    /// By class.
    std::vector<std::vector<uint32_t>> outer_slots_;
    ObjectSet inners_;
    ObjectSet outers_;
};

}  // namespace

GainTable find_inner_classes(Scope& scope) {
    return OuterSearch{scope}.run();
}

}  // namespace perf_java::heap::waste

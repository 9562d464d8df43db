#include "heap/findings/inspections/scope.h"

namespace perf_java::heap::waste {

Scope::Scope(const DominatorTree& tree, const PathTree& paths)
    : tree_{tree}, graph_{tree.graph()}, paths_{paths}, reachable_{graph_}, open_{graph_} {
    const Position end = tree.all_of(Strength::soft).end;
    for (ObjectIndex object = 1; object <= graph_.size(); ++object) {
        if (tree.position_of(object) < end) {
            reachable_.insert(object);
        }
    }
    open_ = reachable_;
    take_out_what_the_jvm_made();
}

// Each class has an empty `<init_lock>`, and `<resolved_references>` that are mostly null.
void Scope::take_out_what_the_jvm_made() {
    const Census& census = graph_.dump().census();
    const auto take_out_array = [&](ObjectIndex object) {
        if (object != no_object && graph_.kind_of(object).shape != Shape::instance) {
            take_out(object);
        }
    };
    for (const ClassRecord& record : census.tally.classes) {
        for (const FieldRecord& field : record.statics) {
            if (field.type == ValueType::object && census.symbol(field.name).starts_with('<')) {
                take_out_array(graph_.ids().find(field.value));
            }
        }
    }
    for (const Graph::Root& root : graph_.roots()) {
        if (root.kind == RootKind::unknown) {
            take_out_array(root.object);
        }
    }
}

ObjectSet Scope::shared_among(const ObjectSet& objects) const {
    ObjectSet seen{graph_};
    ObjectSet shared{graph_};
    for_each_reference_to(objects, [&](ObjectIndex holder, uint32_t, ObjectIndex target) {
        if (!seen.insert(target) || graph_.as_class(holder) != no_class) {
            shared.insert(target);
        }
    });
    return shared;
}

const Field* declared_field(const HeapClass& type, ClassIndex owner, std::string_view name, ValueType value) {
    const auto found = std::ranges::find_if(type.fields, [&](const Field& field) {
        return field.declared_by == owner && field.name == name && field.type == value;
    });
    return found == type.fields.end() ? nullptr : &*found;
}

uint64_t read_field(const Dump& dump, const InstanceRecord& record, const Field& field) {
    const uint32_t size = value_size(field.type, dump.id_size());
    return field.offset + size <= record.values.size() ? read_unsigned(&record.values[field.offset], size)
                                                       : throw dump.changed();
}

}  // namespace perf_java::heap::waste

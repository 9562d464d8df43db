#include "heap/findings/inspections/collections.h"

namespace perf_java::heap::waste {
namespace {

/// `no_object` unless the slot has an array.
ObjectIndex array_in_slot(const Graph& graph, ObjectIndex object, uint32_t slot) {
    const ObjectIndex array = slot == no_slot ? no_object : graph.slots(object)[slot];
    return array != no_object && graph.kind_of(array).shape != Shape::instance ? array : no_object;
}

}  // namespace

ObjectSet take_out_insides_of_collections(Scope& scope, const CollectionClasses& classes) {
    const Graph& graph = scope.graph();
    ObjectSet maps_of_sets{graph};
    scope.for_each(
        [&](ClassIndex type) { return classes.collection(type) != nullptr || classes.set(type) != nullptr; },
        [&](ObjectIndex object) {
            if (const CollectionClass* type = classes.collection(graph.class_of(object))) {
                scope.take_out(array_in_slot(graph, object, type->array_slot));
                scope.take_out(array_in_slot(graph, object, type->counter_cells_slot));
            } else {
                maps_of_sets.insert(graph.slots(object)[classes.set(graph.class_of(object))->map_slot]);
            }
        });
    return maps_of_sets;
}

CollectionInspector::CollectionInspector(const Scope& scope, const CollectionClasses& classes,
                                         const ObjectSet& maps_of_sets)
    : scope_{&scope},
      graph_{&scope.graph()},
      classes_{&classes},
      maps_of_sets_{&maps_of_sets},
      cell_class_{graph_->classes().by_name("java.util.concurrent.ConcurrentHashMap$CounterCell")},
      empty_{scope},
      sparse_{scope} {
    if (cell_class_ != no_class) {
        cell_value_ = declared_field(graph_->classes()[cell_class_], cell_class_, "value", ValueType::int64);
    }
    if (cell_value_ == nullptr) {
        cell_class_ = no_class;
    }
}

void CollectionInspector::read(ObjectIndex object, const InstanceRecord& record) {
    const auto value_of = [&](const Field* field) { return read_field(graph_->dump(), record, *field); };
    if (graph_->class_of(object) == cell_class_) {
        cells_[object] = value_of(cell_value_);
        return;
    }
    if (!scope_->contains(object)) {
        return;
    }
    const CollectionClass& type = *classes_->collection(graph_->class_of(object));
    uint64_t size = value_of(type.size);
    if (type.counter_cells != nullptr && value_of(type.counter_cells) != 0) {
        contended_maps_[object] = size;
        return;
    }
    if (type.storage == Storage::ring) {
        const ObjectIndex array = array_of(object);
        if (array == no_object) {
            return;
        }
        const uint64_t head = value_of(type.head);
        const std::span<const ObjectIndex> elements = graph_->slots(array);
        // Its ends also meet when it is full, just before it grows.
        const bool is_full = size == head && head < elements.size() && elements[head] != no_object;
        size += (size < head || is_full ? graph_->array_length(array) : 0) - head;
    } else if (type.coder != nullptr && value_of(type.coder) != 0) {
        size *= 2;
    }
    judge(object, size,
          type.load_factor == nullptr
              ? usual_load_factor
              : std::bit_cast<float>(static_cast<uint32_t>(value_of(type.load_factor))));
}

void CollectionInspector::add(const CollectionInspector& other) {
    contended_maps_.insert(other.contended_maps_.begin(), other.contended_maps_.end());
    cells_.insert(other.cells_.begin(), other.cells_.end());
    empty_.add(other.empty_);
    sparse_.add(other.sparse_);
}

void CollectionInspector::finish() {
    // A cell that is lost reads as one that was never made.
    if (graph_->dump().census().is_cut || cell_class_ == no_class) {
        return;
    }
    for (auto [map, size] : contended_maps_) {
        const ObjectIndex cells =
            array_in_slot(*graph_, map, classes_->collection(graph_->class_of(map))->counter_cells_slot);
        if (cells == no_object) {
            continue;
        }
        for (const ObjectIndex cell : graph_->slots(cells)) {
            const auto found = cells_.find(cell);
            size += found == cells_.end() ? 0 : found->second;
        }
        judge(map, size, usual_load_factor);
    }
}

ObjectIndex CollectionInspector::array_of(ObjectIndex collection) const {
    return array_in_slot(*graph_, collection, classes_->collection(graph_->class_of(collection))->array_slot);
}

ObjectIndex CollectionInspector::face_of(ObjectIndex collection) const {
    // A plain set retains only its map, which so comes right after it.
    const DominatorTree& tree = scope_->tree();
    const Position before = tree.position_of(collection) - 1;
    if (before == 0 || tree.end_of(before) == before + 1) {
        return collection;
    }
    const ObjectIndex owner = tree.object_at(before);
    const SetClass* set = classes_->set(graph_->class_of(owner));
    return set != nullptr && !set->is_subclass && graph_->slots(owner)[set->map_slot] == collection
               ? owner
               : collection;
}

void CollectionInspector::judge(ObjectIndex collection, uint64_t size, float load_factor) {
    if (size == 0) {
        count_empty(collection);
        return;
    }
    const ObjectIndex array = array_of(collection);
    const uint64_t length = array == no_object ? 0 : graph_->array_length(array);
    if (size >= length) {
        return;
    }
    const uint64_t needed =
        needed_length(classes_->collection(graph_->class_of(collection))->storage, size, load_factor, length);
    if (2 * needed < length && scope_->retains(collection, array)) {
        const uint64_t least =
            graph_->dump().layout().array_size(graph_->kind_of(array).element_size, needed);
        if (const uint64_t bytes = graph_->shallow_size(array); bytes > least) {
            sparse_.add(face_of(collection), bytes - least);
        }
    }
}

void CollectionInspector::count_empty(ObjectIndex collection) {
    const ObjectIndex array = array_of(collection);
    const ObjectIndex face = face_of(collection);
    const bool must_stay = classes_->collection(graph_->class_of(collection))->is_subclass ||
                           (face == collection && maps_of_sets_->contains(collection));
    uint64_t bytes = scope_->retains(collection, array) ? graph_->shallow_size(array) : 0;
    if (!must_stay) {
        bytes += graph_->shallow_size(collection) + (face == collection ? 0 : graph_->shallow_size(face));
    }
    if (bytes > 0) {
        empty_.add(face, bytes);
    }
}

}  // namespace perf_java::heap::waste

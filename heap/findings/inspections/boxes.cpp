#include "heap/findings/inspections/boxes.h"

namespace perf_java::heap::waste {
namespace {

struct BoxClass {
    std::string_view name;
    ValueType value;
    /// The class whose static fields hold the cached boxes, alone or in arrays.
    std::string_view cache;
};

constexpr std::array box_classes{
    BoxClass{"java.lang.Boolean", ValueType::boolean, "java.lang.Boolean"},
    BoxClass{"java.lang.Byte", ValueType::byte, "java.lang.Byte$ByteCache"},
    BoxClass{"java.lang.Character", ValueType::character, "java.lang.Character$CharacterCache"},
    BoxClass{"java.lang.Short", ValueType::int16, "java.lang.Short$ShortCache"},
    BoxClass{"java.lang.Integer", ValueType::int32, "java.lang.Integer$IntegerCache"},
    BoxClass{"java.lang.Long", ValueType::int64, "java.lang.Long$LongCache"},
    BoxClass{"java.lang.Float", ValueType::float32, ""},
    BoxClass{"java.lang.Double", ValueType::float64, ""},
};

/// Gives false if a part of the cache lay after the cut, so that any box may be in it.
bool add_cached_boxes(const Graph& graph, const BoxClass& box, ObjectSet& cached) {
    const ClassIndex cache = graph.classes().by_name(box.cache);
    if (cache == no_class || graph.classes()[cache].record == nullptr) {
        return true;
    }
    bool is_whole = true;
    for (const FieldRecord& field : graph.classes()[cache].record->statics) {
        if (field.type != ValueType::object || field.value == 0 ||
            graph.dump().census().symbol(field.name).starts_with('<')) {
            continue;
        }
        const ObjectIndex object = graph.ids().find(field.value);
        if (object == no_object) {
            is_whole = false;
        } else if (graph.kind_of(object).shape != Shape::object_array) {
            cached.insert(object);
        } else {
            for (const ObjectIndex element : graph.slots(object)) {
                cached.insert(element);
            }
        }
    }
    return is_whole || !graph.dump().census().is_cut;
}

/// The JVM maps the caches from its class data archive, and holds each in a root array even if the class of
/// that cache is never loaded.
void add_archived_boxes(const Graph& graph, ObjectSet& cached) {
    std::vector<ClassIndex> cache_types;
    for (const BoxClass& box : box_classes) {
        if (!box.cache.empty()) {
            cache_types.push_back(graph.classes().by_name(std::string{box.name} + "[]"));
        }
    }
    ObjectSet seen{graph};
    for (const Graph::Root& root : graph.roots()) {
        if (graph.kind_of(root.object).shape != Shape::object_array || !seen.insert(root.object)) {
            continue;
        }
        for (const ObjectIndex array : graph.slots(root.object)) {
            if (array != no_object && std::ranges::count(cache_types, graph.class_of(array)) > 0 &&
                (graph.slots(array).size() == 128 || graph.slots(array).size() == 256)) {
                std::ranges::for_each(graph.slots(array), [&](ObjectIndex box) { cached.insert(box); });
            }
        }
    }
}

}  // namespace

ObjectSet find_boxes(const Scope& scope) {
    const Graph& graph = scope.graph();
    ObjectSet cached{graph};
    add_archived_boxes(graph, cached);
    std::vector<ClassIndex> types;
    for (const BoxClass& box : box_classes) {
        if (add_cached_boxes(graph, box, cached)) {
            types.push_back(graph.classes().by_name(box.name));
        }
    }
    ObjectSet boxes{graph};
    scope.for_each([&](ClassIndex type) { return std::ranges::count(types, type) > 0; },
                   [&](ObjectIndex box) {
                       if (!cached.contains(box)) {
                           boxes.insert(box);
                       }
                   });
    return boxes;
}

GainTable count_boxes(const Scope& scope, const ObjectSet& boxes, const ObjectSet& shared) {
    const Graph& graph = scope.graph();
    const Layout& layout = graph.dump().layout();
    std::vector<uint32_t> growth(graph.classes().size());
    for (const BoxClass& box : box_classes) {
        if (const ClassIndex type = graph.classes().by_name(box.name); type != no_class) {
            growth[type] = std::max(layout.size_of(box.value), layout.reference_size) - layout.reference_size;
        }
    }
    GainTable gains{scope};
    boxes.for_each([&](ObjectIndex box) {
        const uint32_t more = growth[graph.class_of(box)];
        const uint64_t size = graph.shallow_size(box);
        if (size > more && (more == 0 || !shared.contains(box))) {
            gains.add(box, size - more);
        }
    });
    return gains;
}

}  // namespace perf_java::heap::waste

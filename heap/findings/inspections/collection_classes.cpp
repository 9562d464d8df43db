#include "heap/findings/inspections/collection_classes.h"

#include <cmath>

namespace perf_java::heap::waste {
namespace {

struct KnownCollection {
    std::string_view name;
    Storage storage;
    std::string_view size;
    std::string_view array;
};

constexpr std::array known_collections{
    KnownCollection{"java.util.ArrayList", Storage::list, "size", "elementData"},
    KnownCollection{"java.util.Vector", Storage::list, "elementCount", "elementData"},
    KnownCollection{"java.util.PriorityQueue", Storage::list, "size", "queue"},
    KnownCollection{"java.lang.AbstractStringBuilder", Storage::list, "count", "value"},
    KnownCollection{"java.util.ArrayDeque", Storage::ring, "tail", "elements"},
    KnownCollection{"java.util.LinkedList", Storage::nodes, "size", ""},
    KnownCollection{"java.util.TreeMap", Storage::nodes, "size", ""},
    KnownCollection{"java.util.HashMap", Storage::table, "size", "table"},
    KnownCollection{"java.util.WeakHashMap", Storage::table, "size", "table"},
    KnownCollection{"java.util.concurrent.ConcurrentHashMap", Storage::table, "baseCount", "table"},
    KnownCollection{"java.util.Hashtable", Storage::odd_table, "count", "table"},
    KnownCollection{"java.util.IdentityHashMap", Storage::identity_table, "size", "table"},
};

constexpr std::array<std::pair<std::string_view, std::string_view>, 2> known_sets{
    {{"java.util.HashSet", "map"}, {"java.util.TreeSet", "m"}}};

/// The subclasses that are collections and no more.
constexpr std::array<std::string_view, 5> plain_subclasses{
    "java.util.LinkedHashMap", "java.util.LinkedHashSet", "java.util.Stack", "java.lang.StringBuilder",
    "java.lang.StringBuffer"};

/// Calls `visit(type, is_subclass)` for `base` and its subclasses, if they have instances that can be read.
template <typename Visit>
void for_each_heir(const ClassTable& classes, ClassIndex base, Visit visit) {
    for (ClassIndex type = 0; base != no_class && type < classes.size(); ++type) {
        ClassIndex ancestor = classes[type].fields.empty() || type == classes.of_classes() ? no_class : type;
        while (ancestor != no_class && ancestor != base) {
            ancestor = classes[ancestor].super;
        }
        if (ancestor == base) {
            visit(type, type != base && std::ranges::count(plain_subclasses, classes[type].name) == 0);
        }
    }
}

std::optional<CollectionClass> locate_fields(const Graph& graph, ClassIndex type, ClassIndex base,
                                             const KnownCollection& known) {
    const auto field = [&](std::string_view name, ValueType value) {
        return declared_field(graph.classes()[type], base, name, value);
    };
    const bool has_array = known.storage != Storage::nodes;
    const Field* narrow_size = field(known.size, ValueType::int32);
    const CollectionClass found{
        .storage = known.storage,
        .array_slot = has_array ? graph.slot_of(type, known.array, base) : no_slot,
        .size = narrow_size != nullptr ? narrow_size : field(known.size, ValueType::int64),
        .head = field("head", ValueType::int32),
        .load_factor = field("loadFactor", ValueType::float32),
        .coder = field("coder", ValueType::byte),
        .counter_cells = field("counterCells", ValueType::object),
        .counter_cells_slot = graph.slot_of(type, "counterCells", base)};
    const bool is_whole = found.size != nullptr && (!has_array || found.array_slot != no_slot) &&
                          (known.storage != Storage::ring || found.head != nullptr);
    return is_whole ? std::optional{found} : std::nullopt;
}

}  // namespace

uint64_t needed_length(Storage storage, uint64_t size, float load_factor, uint64_t length) {
    const auto buckets = [&] {
        return static_cast<uint64_t>(std::ceil(size / double{load_factor >= 0.001F ? load_factor : 0.001F}));
    };
    switch (storage) {
        case Storage::ring:
            // On JDK 8 its length is a power of two, from 8.
            return std::has_single_bit(length) ? std::max<uint64_t>(8, std::bit_ceil(size + 1)) : size + 1;
        case Storage::table:
            return std::bit_ceil(buckets());
        case Storage::odd_table:
            return buckets();
        case Storage::identity_table:
            return std::max<uint64_t>(8, std::bit_ceil(3 * size));
        default:
            return size;
    }
}

CollectionClasses::CollectionClasses(const Graph& graph)
    : collections_(graph.classes().size()), sets_(graph.classes().size()) {
    const ClassTable& classes = graph.classes();
    for (const KnownCollection& known : known_collections) {
        const ClassIndex base = classes.by_name(known.name);
        for_each_heir(classes, base, [&](ClassIndex type, bool is_subclass) {
            collections_[type] = locate_fields(graph, type, base, known);
            if (collections_[type]) {
                collections_[type]->is_subclass = is_subclass;
            } else if (std::ranges::count(unknown_, known.name) == 0) {
                unknown_.emplace_back(known.name);
            }
        });
    }
    for (const auto& known : known_sets) {
        const ClassIndex base = classes.by_name(known.first);
        for_each_heir(classes, base, [&](ClassIndex type, bool is_subclass) {
            if (const uint32_t slot = graph.slot_of(type, known.second, base); slot != no_slot) {
                sets_[type] = {is_subclass, slot};
            }
        });
    }
}

}  // namespace perf_java::heap::waste

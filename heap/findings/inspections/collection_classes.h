#pragma once

#include "heap/findings/inspections/scope.h"

namespace perf_java::heap::waste {

/// How a collection uses its array.
enum class Storage : uint8_t {
    /// It has none.
    nodes,
    list,
    /// From `head` round to `tail`, with one place always free.
    ring,
    /// A power of two of buckets.
    table,
    /// Any number of buckets.
    odd_table,
    /// Keys and values in turn, with at most a third as many keys as places.
    identity_table,
};

/// The length of the least array in which such a collection could keep `size` elements.
uint64_t needed_length(Storage storage, uint64_t size, float load_factor, uint64_t length);

/// Where the instances of one of the JDK's collections, or of a subclass, keep what tells how full they are.
struct CollectionClass {
    Storage storage = Storage::nodes;
    /// A subclass has a purpose of its own, so an instance cannot go just because it is empty.
    bool is_subclass = false;
    uint32_t array_slot = no_slot;
    /// A ring's `tail`.
    const Field* size = nullptr;
    /// Each of these is null if it has none.
    const Field* head = nullptr;
    const Field* load_factor = nullptr;
    const Field* coder = nullptr;
    /// A ConcurrentHashMap that threads have fought over has a part of its size in these.
    const Field* counter_cells = nullptr;
    uint32_t counter_cells_slot = no_slot;
};

/// A set that is only a face for a map.
struct SetClass {
    bool is_subclass = false;
    uint32_t map_slot = no_slot;
};

/// The collections among the classes of a graph.
class CollectionClasses {
public:
    explicit CollectionClasses(const Graph& graph);

    /// Null for any other class.
    const CollectionClass* collection(ClassIndex type) const {
        return collections_[type] ? &*collections_[type] : nullptr;
    }
    const SetClass* set(ClassIndex type) const { return sets_[type] ? &*sets_[type] : nullptr; }
    /// The names of the JDK's collections that have instances, and not the fields that they are known by.
    const std::vector<std::string>& unknown() const { return unknown_; }

private:
    std::vector<std::optional<CollectionClass>> collections_;
    std::vector<std::optional<SetClass>> sets_;
    std::vector<std::string> unknown_;
};

}  // namespace perf_java::heap::waste

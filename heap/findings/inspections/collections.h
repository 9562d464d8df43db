#pragma once

#include "heap/findings/inspections/collection_classes.h"
#include "heap/findings/inspections/finding.h"

namespace perf_java::heap::waste {

/// Takes the arrays inside collections out of the scope, since they are judged with their collection. Gives
/// the maps that are the inside of a set.
ObjectSet take_out_insides_of_collections(Scope& scope, const CollectionClasses& classes);

/// Finds the empty collections, and those whose array is more than twice as long as they need, which growing
/// never leaves. It goes by their size fields, which a cut does not change. Each reader of the dump has one.
class CollectionInspector {
public:
    CollectionInspector(const Scope& scope, const CollectionClasses& classes, const ObjectSet& maps_of_sets);

    bool wants(ClassIndex type) const { return classes_->collection(type) != nullptr || type == cell_class_; }
    /// For a class that it wants.
    void read(ObjectIndex object, const InstanceRecord& record);
    void add(const CollectionInspector& other);
    /// After the last `add`.
    void finish();

    const GainTable& empty() const { return empty_; }
    const GainTable& sparse() const { return sparse_; }

private:
    static constexpr float usual_load_factor = 0.75F;

    ObjectIndex array_of(ObjectIndex collection) const;
    /// The plain set that wraps this map, or else the collection itself.
    ObjectIndex face_of(ObjectIndex collection) const;
    void judge(ObjectIndex collection, uint64_t size, float load_factor);
    void count_empty(ObjectIndex collection);

    const Scope* scope_;
    const Graph* graph_;
    const CollectionClasses* classes_;
    const ObjectSet* maps_of_sets_;
    ClassIndex cell_class_;
    const Field* cell_value_ = nullptr;
    /// The ConcurrentHashMaps that have counter cells, and those cells, each with its part of the size.
    ById<uint64_t> contended_maps_;
    ById<uint64_t> cells_;
    GainTable empty_;
    GainTable sparse_;
};

}  // namespace perf_java::heap::waste

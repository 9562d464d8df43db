#pragma once

#include "heap/findings/inspections/finding.h"
#include "heap/findings/inspections/fingerprints.h"

namespace perf_java::heap::waste {

/// The arrays of a scope, by what is to be asked of them.
struct Arrays {
    explicit Arrays(const Scope& scope);

    ObjectSet empty;
    /// Without the empty ones.
    ObjectSet primitive;
};

/// An empty array that is not `shared` gains its size. One of its class stays, if none is shared yet.
GainTable count_empty_arrays(const Scope& scope, const ObjectSet& empty, const ObjectSet& shared);

/// Finds the arrays in scope that use less than a quarter of their length, and sets the fingerprints of the
/// others. It counts nulls in the file, where a reference to a lost object is none. Each reader has one.
class ArrayInspector {
public:
    ArrayInspector(const Scope& scope, Fingerprints& fingerprints)
        : scope_{&scope}, fingerprints_{&fingerprints}, sparse_{scope} {}

    void read(ObjectIndex array, ArrayRecord& record);
    void add(const ArrayInspector& other) { sparse_.add(other.sparse_); }

    const GainTable& sparse() const { return sparse_; }

private:
    void read_references(ObjectIndex array, ArrayRecord& record);
    void read_primitives(ObjectIndex array, ArrayRecord& record);
    /// Whether it is sparse.
    bool count_if_sparse(ObjectIndex array, uint64_t used);

    const Scope* scope_;
    Fingerprints* fingerprints_;
    GainTable sparse_;
};

}  // namespace perf_java::heap::waste

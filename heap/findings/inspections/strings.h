#pragma once

#include "heap/findings/inspections/fingerprints.h"
#include "heap/findings/inspections/scope.h"

namespace perf_java::heap::waste {

/// The Strings of a scope, and what tells their text besides their array.
class Strings {
public:
    /// Takes their arrays out of the scope, since those are judged with their String.
    explicit Strings(Scope& scope);

    /// Those that have an array, which in a cut dump not all do.
    const ObjectSet& all() const { return all_; }
    /// Of a member.
    ObjectIndex array_of(ObjectIndex string) const { return graph_.slots(string)[value_slot_]; }
    uint64_t characters_in(ObjectIndex string) const;

    ClassIndex type() const { return type_; }
    /// Whether `read` has anything to learn from the record of a String. Most have nothing.
    bool needs(const InstanceRecord& record) const {
        return count_ != nullptr || (coder_ != nullptr && read_field(graph_.dump(), record, *coder_) != 0);
    }
    /// Several threads may call this at once.
    void read(ObjectIndex string, const InstanceRecord& record);

    /// The same for members with the same text, once all are read.
    uint64_t fingerprint_of(ObjectIndex string, const Fingerprints& arrays) const;

private:
    const Graph& graph_;
    ClassIndex type_;
    uint32_t value_slot_ = no_slot;
    const Field* coder_ = nullptr;
    const Field* count_ = nullptr;
    ObjectSet all_;
    /// Those with two bytes of a byte[] for each character.
    ObjectSet wide_;
    /// Up to JDK 6, a substring is a part of another's array. These are not compared.
    ObjectSet partial_;
};

}  // namespace perf_java::heap::waste

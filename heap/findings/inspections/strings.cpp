#include "heap/findings/inspections/strings.h"

namespace perf_java::heap::waste {

Strings::Strings(Scope& scope)
    : graph_{scope.graph()},
      type_{graph_.classes().by_name("java.lang.String")},
      all_{graph_},
      wide_{graph_},
      partial_{graph_} {
    value_slot_ = type_ == no_class ? no_slot : graph_.slot_of(type_, "value");
    if (value_slot_ == no_slot) {
        return;
    }
    coder_ = declared_field(graph_.classes()[type_], type_, "coder", ValueType::byte);
    count_ = declared_field(graph_.classes()[type_], type_, "count", ValueType::int32);
    scope.for_each([&](ClassIndex type) { return type == type_; },
                   [&](ObjectIndex string) {
                       const ObjectIndex array = array_of(string);
                       if (array != no_object && graph_.kind_of(array).shape == Shape::primitive_array) {
                           all_.insert(string);
                           scope.take_out(array);
                       }
                   });
}

uint64_t Strings::characters_in(ObjectIndex string) const {
    return graph_.array_length(array_of(string)) / (wide_.contains(string) ? 2 : 1);
}

void Strings::read(ObjectIndex string, const InstanceRecord& record) {
    if (!all_.contains(string)) {
        return;
    }
    if (coder_ != nullptr && read_field(graph_.dump(), record, *coder_) != 0) {
        wide_.insert_atomically(string);
    }
    if (count_ != nullptr &&
        read_field(graph_.dump(), record, *count_) != graph_.array_length(array_of(string))) {
        partial_.insert_atomically(string);
    }
}

uint64_t Strings::fingerprint_of(ObjectIndex string, const Fingerprints& arrays) const {
    if (partial_.contains(string)) {
        return Fingerprints::none;
    }
    const uint64_t of_array = arrays[array_of(string)];
    return wide_.contains(string) ? ~of_array : of_array;
}

}  // namespace perf_java::heap::waste

#include "heap/findings/inspections/arrays.h"

namespace perf_java::heap::waste {
namespace {

constexpr uint32_t least_sparse_length = 16;

size_t size_without_trailing_zeros(std::span<const uint8_t> bytes) {
    size_t size = bytes.size();
    while (size >= 8 && read_unsigned(&bytes[size - 8], 8) == 0) {
        size -= 8;
    }
    while (size > 0 && bytes[size - 1] == 0) {
        --size;
    }
    return size;
}

}  // namespace

Arrays::Arrays(const Scope& scope) : empty{scope.graph()}, primitive{scope.graph()} {
    const Graph& graph = scope.graph();
    scope.for_each([&](ClassIndex type) { return graph.classes()[type].shape != Shape::instance; },
                   [&](ObjectIndex array) {
                       if (graph.array_length(array) == 0) {
                           empty.insert(array);
                       } else if (graph.kind_of(array).shape == Shape::primitive_array) {
                           primitive.insert(array);
                       }
                   });
}

GainTable count_empty_arrays(const Scope& scope, const ObjectSet& empty, const ObjectSet& shared) {
    const Graph& graph = scope.graph();
    std::vector<bool> has_one_to_share(graph.classes().size());
    shared.for_each([&](ObjectIndex object) { has_one_to_share[graph.class_of(object)] = true; });
    GainTable gains{scope};
    empty.for_each([&](ObjectIndex array) {
        if (!has_one_to_share[graph.class_of(array)]) {
            has_one_to_share[graph.class_of(array)] = true;
        } else if (!shared.contains(array)) {
            gains.add(array, graph.shallow_size(array));
        }
    });
    return gains;
}

void ArrayInspector::read(ObjectIndex array, ArrayRecord& record) {
    if (fingerprints_->arrays().contains(array)) {
        read_primitives(array, record);
    } else if (record.type == ValueType::object && record.length >= least_sparse_length &&
               scope_->contains(array)) {
        read_references(array, record);
    }
}

void ArrayInspector::read_references(ObjectIndex array, ArrayRecord& record) {
    const uint32_t id_size = scope_->graph().dump().id_size();
    uint64_t used = 0;
    for (auto part = record.next_part(); !part.empty(); part = record.next_part()) {
        for (size_t offset = 0; offset < part.size(); offset += id_size) {
            used += read_unsigned(&part[offset], id_size) != 0 ? 1 : 0;
        }
    }
    count_if_sparse(array, used);
}

void ArrayInspector::read_primitives(ObjectIndex array, ArrayRecord& record) {
    Fingerprint fingerprint{record};
    uint64_t offset = 0;
    uint64_t used_bytes = 0;
    for (auto part = record.next_part(); !part.empty(); part = record.next_part()) {
        fingerprint.add(part);
        if (const size_t size = size_without_trailing_zeros(part); size > 0) {
            used_bytes = offset + size;
        }
        offset += part.size();
    }
    const uint32_t element_size = scope_->graph().kind_of(array).element_size;
    if (!scope_->contains(array) || !count_if_sparse(array, (used_bytes + element_size - 1) / element_size)) {
        (*fingerprints_)[array] = fingerprint.value();
    }
}

bool ArrayInspector::count_if_sparse(ObjectIndex array, uint64_t used) {
    const Graph& graph = scope_->graph();
    const uint64_t length = graph.array_length(array);
    if (length < least_sparse_length || 4 * used >= length) {
        return false;
    }
    const uint64_t gain =
        graph.shallow_size(array) - graph.dump().layout().array_size(graph.kind_of(array).element_size, used);
    if (gain > 0) {
        sparse_.add(array, gain);
    }
    return gain > 0;
}

}  // namespace perf_java::heap::waste

#pragma once

#include "heap/findings/inspections/finding.h"

namespace perf_java::heap::waste {

/// The instances of Integer and its kin that are not in the JDK's caches.
ObjectSet find_boxes(const Scope& scope);

/// A box gains its size, less what its value is wider than the reference that it would replace. So a wide one
/// that is `shared` is left out: each of its references would grow.
GainTable count_boxes(const Scope& scope, const ObjectSet& boxes, const ObjectSet& shared);

}  // namespace perf_java::heap::waste

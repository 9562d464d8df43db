#pragma once

#include "heap/findings/inspections/finding.h"
#include "heap/findings/inspections/strings.h"

/// A row is one value, and its objects are the copies that could go: all but one.
namespace perf_java::heap::waste {

/// Each of those gains its String, and its array unless it shares that with another copy.
Finding find_duplicate_strings(const Scope& scope, const Strings& strings, const Fingerprints& fingerprints,
                               HolderNames& holders);

/// Among the primitive arrays that are in scope and have a fingerprint.
Finding find_duplicate_arrays(const Scope& scope, const Fingerprints& fingerprints, HolderNames& holders);

}  // namespace perf_java::heap::waste

#pragma once

#include "heap/findings/inspections/finding.h"

namespace perf_java::heap::waste {

/// The inner instances whose outer nothing else keeps alive. They gain what the outer retains, once.
///
/// That is taken out of the scope, unless the outer is the only one of its class: it may be the whole
/// program, and then the other inspections would find nothing. The dump must not be cut, since the lost part
/// may hold an outer too.
GainTable find_inner_classes(Scope& scope);

}  // namespace perf_java::heap::waste

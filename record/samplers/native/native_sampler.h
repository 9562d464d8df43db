#pragma once

#include "record/samplers/samplers.h"

namespace perf_java {

/// Samples by bytes, with the hooks that the agent puts on malloc and its kin. It is the only sampler of its
/// event, and so is not in the table. Throws a UsageError if the options rule it out.
const SamplerKind& native_memory_sampler(const RecordOptions& options);

}  // namespace perf_java

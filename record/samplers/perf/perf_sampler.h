#pragma once

#include "record/samplers/samplers.h"

namespace perf_java {

/// Samples with `perf record`, which dies with the thread that starts it.
std::unique_ptr<Sampler> open_perf_sampler(const RecordOptions& options, bool follows_children);

}  // namespace perf_java

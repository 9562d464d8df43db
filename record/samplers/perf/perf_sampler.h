#pragma once

#include "record/samplers/samplers.h"

namespace perf_java {

/// Samples with `perf record`, which dies with the calling thread.
std::unique_ptr<SampleSource> start_perf_sampler(const SampledProcess& process, const RecordOptions& options);

}  // namespace perf_java

#pragma once

#include "record/samplers/samplers.h"

namespace perf_java {

/// Loads the BPF program, which then serves every process that is recorded with the result.
std::unique_ptr<Sampler> open_bpf_sampler(const RecordOptions& options, bool follows_children);

}  // namespace perf_java

#pragma once

#include "record/record_options.h"
#include "stacks/sample_source.h"

namespace perf_java {

struct SampledProcess {
    pid_t pid = 0;
    /// Whether the samples are to carry stack snapshots, and not frame-pointer chains.
    bool snapshots = false;
    /// Whether the processes that it starts are wanted too.
    bool with_children = false;
};

/// A row of the table of samplers.
struct Sampler {
    std::string_view name;
    bool (*serves)(const Event& event);
    /// Throws if it cannot work here, so that no JVM is touched in vain.
    void (*check)();
    /// Returns once it samples. Throws its failure with a fix.
    std::unique_ptr<SampleSource> (*start)(const SampledProcess& process, const RecordOptions& options);
};

/// The first that serves the event, which is none of the agent's. Throws if it cannot work here.
const Sampler& sampler_for(const RecordOptions& options);

}  // namespace perf_java

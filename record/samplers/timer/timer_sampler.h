#pragma once

#include "record/samplers/samplers.h"

namespace perf_java {

/// Samples from inside the JVM, with timers that the agent sets. It needs no right but to be the JVM's user.
std::unique_ptr<Sampler> open_timer_sampler(const RecordOptions& options, bool follows_children);

/// Why timers would give no names in this JVM, as far as that shows without attaching.
std::optional<Error> timer_obstacle(const Jvm& jvm);

}  // namespace perf_java

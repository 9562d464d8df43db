#pragma once

#include "record/record_options.h"
#include "stacks/jvm_watch.h"

namespace perf_java {

/// Has the JIT compile the hot methods again that have `[inlined code]`, with a record for every instruction,
/// and returns once it has had the time to. The watch keeps the agent from then on. Throws if the JVM cannot
/// be read or refuses the agent.
void recompile_hot_code(JvmWatch& watch, const RecordOptions& options);

}  // namespace perf_java

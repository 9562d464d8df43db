#pragma once

#include <memory>

#include "record/record_options.h"
#include "stacks/jvm_watch.h"

namespace perf_java {

bool wants_full_stacks(const RecordOptions& options);

/// Watches a running JVM in the way that costs it least. That is by reading its memory; failing that, memory
/// that the agent lends; then the agent's announcements of code; and last the JVM's own map. Prints a note on
/// each fallback, and throws if what the user asked for by name cannot be had.
std::shared_ptr<JvmWatch> watch_running_jvm(Jvm jvm, const RecordOptions& options);

/// The same for a JVM that a recorded command has started. With --agent, its agent comes by itself. Never
/// throws.
std::shared_ptr<JvmWatch> watch_started_jvm(const Jvm& jvm, const RecordOptions& options);

}  // namespace perf_java

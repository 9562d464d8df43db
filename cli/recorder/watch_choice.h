#pragma once

#include <memory>

#include "cli/recorder/jvm_watch.h"
#include "cli/recorder/record_options.h"

namespace perf_java {

bool wants_full_stacks(const RecordOptions& options);

/// Watches a running JVM by the best means that it and `options` allow: its memory for full stacks, and the
/// agent where that costs nothing. Each stands in for the other, and the JVM's own map for both. Prints a
/// note on each fallback, and throws if what the user asked for by name cannot be had.
std::shared_ptr<JvmWatch> watch_running_jvm(const Jvm& jvm, const RecordOptions& options);

/// The same for a JVM that a recorded command has started, whose agent comes by itself. Never throws.
std::shared_ptr<JvmWatch> watch_started_jvm(const Jvm& jvm, const RecordOptions& options);

}  // namespace perf_java

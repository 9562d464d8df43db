#pragma once

namespace perf_java {

/// Tunes malloc for a command that builds large tables, writes them out and ends. Call it once, before any
/// thread starts. Freed memory is then kept for reuse, so it does not suit a command that runs for long.
void tune_malloc_for_short_run();

}  // namespace perf_java

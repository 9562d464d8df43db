#pragma once

#include "formats/format.h"

namespace perf_java {

/// Whether it starts as the text of an HPROF agent, the JDK's or ours. The binary form does not.
bool looks_like_hprof_text(std::string_view head);

/// Gives a track for each kind of section that it has: `cpu` for CPU SAMPLES, `calls` for CPU TIME and for
/// `cpu=old`, `alloc` for SITES and `lock` for MONITOR TIME. They have no times. See docs/hprof-text.md.
Recording read_hprof_text(Input& input, const ReadOptions& options);

}  // namespace perf_java

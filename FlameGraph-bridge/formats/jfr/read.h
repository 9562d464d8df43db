#pragma once

#include "formats/format.h"

namespace perf_java {

bool looks_like_jfr(std::string_view head);

/// A track for each kind of event in docs/jfr.md. A chunk that is cut or damaged is left out whole, with a
/// warning. Throws if no chunk is left, or past the limits there. It has no track if all its samples are in
/// `options.seen_chunks`.
Recording read_jfr(Input& input, const ReadOptions& options);

/// The chunks in a JVM's repository, or in those of the JVMs under `folder`, as one recording.
Recording read_jfr_repository(const std::string& folder, const ReadOptions& options);

}  // namespace perf_java

#pragma once

#include <string_view>

#include "formats/format.h"

namespace perf_java {

/// Whether an input is pprof, by its first few kilobytes after unpacking.
bool looks_like_pprof(std::string_view head);

/// Reads pprof from any program. The file's default sample type becomes the first metric.
///
/// The profile keeps times if the options ask for them and the file has them. Throws if the input is damaged,
/// cut or past the limits in docs/pprof.md.
Recording read_pprof(Input& input, const ReadOptions& options);

}  // namespace perf_java

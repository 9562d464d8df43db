#pragma once

#include <string_view>

#include "formats/input.h"
#include "profile/profile.h"

namespace perf_java {

/// Whether an input is pprof, by its first few kilobytes after unpacking.
bool looks_like_pprof(std::string_view head);

/// Reads pprof from any program. The file's default sample type becomes the first metric.
///
/// The profile keeps times if `detail` asks for them and the file has them. Throws if the input is damaged,
/// cut or past the limits in docs/pprof.md.
Profile read_pprof(Input& input, Detail detail = Detail::times);

}  // namespace perf_java

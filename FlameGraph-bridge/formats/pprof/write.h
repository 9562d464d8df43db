#pragma once

#include "formats/format.h"

namespace perf_java {

/// Gzipped pprof, from which `read_pprof` gives the same samples and `ProfileInfo` back. See docs/pprof.md.
void write_pprof(const Profile& profile, const WriteOptions& options, OutputFile& output);

/// The same bytes, in memory.
std::string pprof_bytes(const Profile& profile);

}  // namespace perf_java

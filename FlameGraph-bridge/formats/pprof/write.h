#pragma once

#include "formats/format.h"

namespace perf_java {

/// Gzipped pprof, from which `read_pprof` gives the same samples and `ProfileInfo` back. See docs/pprof.md.
void write_pprof(Tracks tracks, const WriteOptions& options, OutputFile& output);

/// The same bytes, in memory.
std::string pprof_bytes(Tracks tracks);
inline std::string pprof_bytes(const Profile& profile) {
    return pprof_bytes(Tracks{&profile, 1});
}
/// With this period type, in place of the one that goes with the metrics.
std::string pprof_bytes(const Profile& profile, const Metric& period_type);

}  // namespace perf_java

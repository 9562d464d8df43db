#pragma once

#include "formats/options.h"
#include "os/output_file.h"

namespace perf_java {

/// One chunk of JFR with every track. It never seeks, so the file may be a pipe. Throws before it writes
/// anything if a track is too large.
void write_jfr(Tracks tracks, const WriteOptions& options, OutputFile& file);

}  // namespace perf_java

#pragma once
#include "formats/format.h"

namespace perf_java {

/// speedscope's JSON, weighed by the first metric: one profile of all threads, then one for each thread.
/// Samples are in the order of their times.
void write_speedscope(const Profile& profile, const WriteOptions& options, OutputFile& output);

}  // namespace perf_java

#pragma once

#include "os/output_file.h"
#include "profile/profile.h"

namespace perf_java {

/// speedscope's JSON, weighed by the first metric: one profile of all threads, then one for each thread.
/// Samples are in the order of their times.
void write_speedscope(const Profile& profile, OutputFile& output);

}  // namespace perf_java

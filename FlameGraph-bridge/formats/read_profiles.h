#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"
#include "read/input.h"
#include "read/read_options.h"

namespace perf_java {

/// Reads any format, told from the content. Throws if it is unknown or the input has no samples.
Profile read_profile(Input& input, const ReadOptions& options = {});

/// Reads and merges the files. No path, or "-", is stdin. The caller prints `info.warnings`.
Profile read_profiles(const std::vector<std::string>& paths, const ReadOptions& options = {});

}  // namespace perf_java

#pragma once

#include <string>
#include <vector>

#include "formats/input.h"
#include "formats/options.h"
#include "profile/profile.h"

namespace perf_java {

/// Reads any format, told from the content. Throws if it is unknown or the input has no samples.
Profile read_profile(Input& input, const ReadOptions& options = {});

/// Reads and merges the files. No path, or "-", is stdin. The caller prints `info.warnings`.
Profile read_profiles(const std::vector<std::string>& paths, const ReadOptions& options = {});

}  // namespace perf_java

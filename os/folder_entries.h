#pragma once

#include <fcntl.h>

#include <cstddef>
#include <string>
#include <vector>

namespace perf_java {

/// Up to `limit` names in a folder, in its own order. None if it cannot be read, as is usual under /proc.
std::vector<std::string> folder_entries(const std::string& path, size_t limit = 1 << 22);

/// Where a symbolic link points, or an empty string.
std::string link_target(const std::string& path, int folder = AT_FDCWD);

}  // namespace perf_java

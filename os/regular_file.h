#pragma once

#include <string>

#include "os/fd.h"

namespace perf_java {

/// Opens a regular file for reading, and never a device or a FIFO. With a `root`, such as "/proc/42/root",
/// links cannot lead out of it. `flags` may be O_NOFOLLOW. The result is closed on any failure.
Fd open_regular_file(const std::string& root, const std::string& path, int flags = 0);

}  // namespace perf_java

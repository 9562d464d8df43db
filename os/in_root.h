#pragma once

#include <string>

#include "os/fd.h"

namespace perf_java {

/// Follows `path` as a process would whose root is `root`, such as "/proc/42/root". The kernel would resolve
/// an absolute link from our root. `flags` may be O_NOFOLLOW.
///
/// Gives an O_PATH descriptor, which opens no FIFO or device. It is closed on failure.
Fd resolve_in_root(const std::string& root, const std::string& path, int flags = 0);

}  // namespace perf_java

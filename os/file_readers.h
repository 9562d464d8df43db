#pragma once

#include <sys/types.h>

#include <set>

#include "os/fd.h"

namespace perf_java {

/// Lets only its owner write the file, and only that owner and these users read it. This is a POSIX access
/// list, so it does nothing on a file system that has none.
void allow_readers(const Fd& file, const std::set<uid_t>& users);

}  // namespace perf_java

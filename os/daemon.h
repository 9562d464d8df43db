#pragma once

#include <functional>

#include "os/fd.h"

namespace perf_java {

/// Leaves the caller's streams and folder, sends stderr to `log`, and lets the caller return.
using Detach = std::function<void(const Fd& log)>;

/// Runs `body` in a process with a session of its own. Until `body` detaches, what it prints or throws
/// reaches the caller's stderr, and it dies with the caller. Returns 0 once it has detached, or else its exit
/// status. Call it before any thread starts.
int run_as_daemon(const std::function<void(const Detach& detach)>& body);

/// Closes every descriptor from `first` on but `kept`. A pipe of the caller's that stayed open in a
/// background process would keep its reader waiting.
void close_inherited_descriptors(int first, int kept = -1);

}  // namespace perf_java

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

}  // namespace perf_java

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "attach/find/jvm.h"

namespace perf_java {

/// "perf-PID.map"
std::string map_name(pid_t pid);

/// Puts a map where perf looks, and returns notes for the user.
///
/// For a live container perf reads /tmp/perf-NSPID.map inside it, and only without that one the caller's
/// /tmp/perf-PID.map. So a stale inner map hides a fresh outer one, and both are written.
std::vector<std::string> publish_map(const Jvm& jvm, std::string_view map);

}  // namespace perf_java

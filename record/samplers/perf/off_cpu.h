#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace perf_java {

/// perf's flags for an event that measures switches, in place of `-e`. `-F` goes with them as usual, and sets
/// the rate on the CPU.
///
/// Throws, naming the right that is missing, unless this user may sample context switches.
std::vector<std::string> off_cpu_perf_flags(const std::string& event, pid_t pid, int frequency_hz);

}  // namespace perf_java

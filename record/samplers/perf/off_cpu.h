#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

/// What the events "offcpu" and "wall" ask of perf. PerfStream weighs what it then gives.
namespace perf_java {

bool is_off_cpu_event(std::string_view event);

/// perf's flags for the event, in place of `-e`. `-F` goes with them as usual, and sets the rate on the CPU.
///
/// Throws, naming the right that is missing, unless this user may sample context switches.
std::vector<std::string> off_cpu_perf_flags(const std::string& event, pid_t pid, int frequency_hz);

}  // namespace perf_java

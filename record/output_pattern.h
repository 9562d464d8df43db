#pragma once

#include <sys/types.h>

#include <ctime>
#include <string>
#include <string_view>

namespace perf_java {

/// Puts the pid for `%p`, the UTC time as 20260131-235959 for `%t`, and `%` for `%%`. The rest stays.
std::string expand_pattern(std::string_view pattern, pid_t pid, std::time_t time);

bool pattern_has_pid(std::string_view pattern);
bool pattern_has_time(std::string_view pattern);

}  // namespace perf_java

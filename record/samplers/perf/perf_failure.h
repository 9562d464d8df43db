#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "os/error.h"

namespace perf_java {

/// The cause and the fix for a `perf record` of `event` that ended with `status` after printing `messages`.
/// `pid` is its target.
Error explain_perf_failure(std::string_view messages, int status, const std::string& event, pid_t pid = 0);

/// Whether the kernel refused to lock as much memory as the buffers need.
bool is_buffer_refusal(std::string_view messages);

/// Whether a thread may have ended while perf was starting, so that another try may work.
bool may_be_thread_race(std::string_view messages, int status);

}  // namespace perf_java

#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "os/fd.h"

/// Single requests to the agent, on a connection from `connect_agent`. Each throws the agent's own error, and
/// throws if the JVM ends or is silent for `timeout`. `options` is an option string, as in jit/map_options.h.
namespace perf_java {

/// The whole text of the JVM's perf map. Only the options that spell names count.
std::string request_map(Fd connection, std::string_view options, std::chrono::nanoseconds timeout);

/// The JVM's /proc/PID/mem, opened by the JVM itself. So a caller whom Yama or seccomp keeps out can read it,
/// and the JVM need neither list its code nor announce any.
Fd request_memory(Fd connection, std::chrono::nanoseconds timeout);

/// The files that a following agent keeps, by their paths as the JVM sees them.
struct FollowedFiles {
    std::string map;
    std::string journal;
    /// Empty without the option `jitdump`.
    std::string jitdump;
};

/// Makes the agent follow until `request_unfollow`, and returns once its files are there. If it follows
/// already, it takes the new options and keeps its journal.
FollowedFiles request_follow(Fd connection, std::string_view options, std::chrono::nanoseconds timeout);

/// Ends following and the jitdump, and leaves their files. False if the agent was not following.
bool request_unfollow(Fd connection, std::chrono::nanoseconds timeout);

/// Returns once the JVM has dropped the code that depends on these classes, which are given by their
/// signatures.
void request_retransform(Fd connection, const std::vector<std::string>& classes,
                         std::chrono::nanoseconds timeout);

}  // namespace perf_java

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "attach/jvm.h"
#include "os/error.h"
#include "os/fd.h"

/// What we ask of a JVM through HotSpot's attach mechanism. Several threads may call these at once.
namespace perf_java {

class Deadline;

/// libperfmap.so: beside this program, or in ../lib. Throws if it is in neither place.
std::string agent_path();

/// Loads the agent, unless it is loaded, and gives a new connection to it on which nothing has been read or
/// written. The socket blocks, and its peer is the JVM. Closing it ends whatever was asked on it.
Fd connect_agent(const Jvm& jvm, std::chrono::nanoseconds timeout = default_attach_timeout);
Fd connect_agent(const Jvm& jvm, const Deadline& deadline);

/// Runs a diagnostic command, such as "Compiler.perfmap", and gives what it printed.
std::string run_jcmd(const Jvm& jvm, const std::string& command, const Deadline& deadline);

/// What is known to stand in the way of attaching, found without trying.
std::optional<Error> attach_obstacle(const Jvm& jvm);
/// The same for `connect_agent`, which also needs the JVM to accept agents.
std::optional<Error> agent_obstacle(const Jvm& jvm);

/// Whether `auto` should use the agent rather than read the JVM from outside: nothing stands in its way, and
/// loading it costs the JVM nothing. From JDK 21 on it prints a warning and slows virtual threads, and 8 and
/// 11 builds from before 2025 can crash, unless the agent is loaded already or the JVM's flags invite it.
bool prefers_agent(const Jvm& jvm);

}  // namespace perf_java

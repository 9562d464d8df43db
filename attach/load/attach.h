#pragma once

#include <optional>
#include <string>

#include "attach/find/jvm.h"
#include "attach/load/burden.h"
#include "attach/load/deadline.h"
#include "os/error.h"
#include "os/fd.h"

/// What we ask of a JVM through HotSpot's attach mechanism. Several threads may call these at once.
namespace perf_java {

/// libperfmap.so: beside this program, or in ../lib. Throws if it is in neither place.
std::string agent_path();

/// Loads the agent, unless it is loaded, and gives a new connection to it on which nothing has been read or
/// written. The socket blocks, and its peer is the JVM. Closing it ends whatever was asked on it.
///
/// It refuses a JVM that cannot bear the job, and prints a note before a load that has a lasting cost.
Fd connect_agent(const Jvm& jvm, AttachJob job, const Deadline& deadline = Deadline{default_attach_timeout});

/// Runs a diagnostic command, such as "Compiler.perfmap", and gives what it printed.
std::string run_jcmd(const Jvm& jvm, const std::string& command, const Deadline& deadline);

/// What is known to stand in the way of attaching, found without trying.
std::optional<Error> attach_obstacle(const Jvm& jvm);
/// The same for `connect_agent`, which also needs the JVM to accept agents.
std::optional<Error> agent_obstacle(const Jvm& jvm);

}  // namespace perf_java

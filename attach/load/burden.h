#pragma once

#include <optional>
#include <string>

#include "attach/find/jvm.h"
#include "os/error.h"

/// What attaching takes of a JVM, and whether the JVM has that to spare.
///
/// HotSpot exits if it cannot start its listener's thread (AttachListener::init in
/// services/attachListener.cpp), and never listens again if it finds one descriptor too few. The kernel kills
/// a JVM that the agent pushes over its cgroup's limit. So all this is checked first.
namespace perf_java {

/// The purpose of an attach, which decides how much room the JVM needs.
enum class AttachJob {
    /// A question to an agent that is at work already, or the end of that work.
    brief,
    /// Lending its memory, or sampling with timers or hooks on malloc.
    sample,
    /// Events: the cost does not grow with the JVM's code. This job and those below take JVMTI.
    watch,
    /// Having the JVM list its code, for a map or a recording.
    list_code,
    /// Keeping all code in the agent's memory.
    follow,
};

/// Names the limit that is too near, with its figures. Nothing if the JVM can bear the job.
std::optional<Error> burden_obstacle(const Jvm& jvm, AttachJob job);

/// What the JVM has left, on one line.
std::string describe_headroom(const Jvm& jvm);

constexpr bool takes_jvmti(AttachJob job) {
    return job >= AttachJob::watch;
}

/// What the agent's first use of JVMTI costs this JVM for the rest of its life. Empty if it costs nothing.
std::string lasting_cost_of_jvmti(const Jvm& jvm);
/// Prints that as a note.
void note_lasting_cost(const Jvm& jvm);

}  // namespace perf_java

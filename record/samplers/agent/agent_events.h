#pragma once

#include <sys/types.h>

#include <memory>

#include "os/fd.h"
#include "record/recorder.h"

namespace perf_java {

/// Records an event of the agent's on a connection from `connect_agent` or `AgentListener`. Returns
/// once events are being taken, and throws the agent's refusal with its fix.
///
/// With `live`, inuse_space and inuse_objects come before the event's metrics. The info has the event, times,
/// losses, warnings and GC pauses. With `live`, `snapshot`, `take` and `finish` each force one collection,
/// and `profile` counts what is not yet freed.
std::unique_ptr<Recorder> record_agent_events(Fd connection, const RecordedJvm& jvm,
                                              const RecordOptions& options);

}  // namespace perf_java

#pragma once

#include <functional>

#include "agent/core/event_source.h"
#include "jit/map_options.h"

namespace perf_java::agent {

/// What to find out about code. Each part costs time.
struct CodeDetail {
    bool inlines = true;
    /// Files and lines.
    bool sources = true;
    bool signatures = true;
    bool bytes = false;
    /// If set, only the code that it picks. It sees a compiled method's place alone.
    std::function<bool(const Code&)> picks;
};

/// As much as a map with these options shows.
CodeDetail detail_for(const MapOptions& options);

/// Gives `take` all the code that the JVM has now: the stubs, each before those inside it, then the compiled
/// methods, even if the stubs fail. The source of code must be on. Only the agent's thread may call it.
Outcome replay_code(const CodeDetail& detail, const std::function<void(CodeEvent&&)>& take);

/// Posts the load of a stub to the mailbox.
void announce_stub(Code stub);

/// Whether the loads that reach the mailbox carry their instructions.
void copy_code_bytes(bool wanted);

}  // namespace perf_java::agent

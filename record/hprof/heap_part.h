#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "formats/hprof/heap_dump.h"
#include "record/hprof/options.h"

namespace perf_java::hprof {

struct HeapSections {
    std::optional<HeapDump> dump;
    std::optional<Sites> sites;
    /// What they lack. Each is a line on the JVM's stderr.
    std::vector<std::string> warnings;
};

/// The server's part of `heap=`, which talks to agent/hprof/heap_side.h. The server calls it only for dumps,
/// so nobody else reads its socket in between.
class HeapPart {
public:
    virtual ~HeapPart() = default;

    /// Runs while the library is in `dump_heap_side`. It numbers every trace that the sections will name,
    /// since the traces are written ahead of them. If it throws Error, the dump goes on without the heap.
    virtual HeapSections take(TraceTable& traces) = 0;
};

/// Called with `heap_sites` or `heap_dump`, while the JVM waits in Agent_OnLoad, and before `load_heap_side`.
/// If it throws Error, the JVM does not start.
std::unique_ptr<HeapPart> start_heap_part(Fd socket, pid_t jvm, const Options& options);

}  // namespace perf_java::hprof

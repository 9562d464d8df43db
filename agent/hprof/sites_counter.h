#pragma once

#include "agent/core/system.h"
#include "agent/hprof/heap_objects.h"
#include "agent/hprof/sites_table.h"
#include "protocol/hprof_settings.h"

/// Counts every allocation, by heap sampling with an interval of 0.
namespace perf_java::agent {

struct HeapCounts {
    AllocationSites sites;
    TrackedObjects objects;
    /// Allocations that there was no memory to count.
    std::atomic<uint64_t> lost{0};
    /// Empty, or the flag without which this JVM does not report every allocation.
    std::string_view missing_flag;
};

/// In Agent_OnLoad. `counts` must never be destroyed.
Outcome load_site_counter(HeapCounts& counts, const hprof::Settings& settings);
/// At VMInit. With `heap_sites`, the objects that there are already are counted under the empty trace.
void start_site_counter(JNIEnv* jni);
void stop_site_counter();

/// While this lives, what its thread allocates is not counted. The newest one holds.
class OwnAllocations {
public:
    OwnAllocations();
    OwnAllocations(const OwnAllocations&) = delete;
    OwnAllocations& operator=(const OwnAllocations&) = delete;
    ~OwnAllocations();
};

}  // namespace perf_java::agent

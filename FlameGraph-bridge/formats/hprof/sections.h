#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "formats/hprof/traces.h"

/// What a profile of HPROF's says, whether as text or binary.
namespace perf_java::hprof {

struct Ranked {
    TraceNumber trace = empty_trace;
    /// Samples, calls, or contended entries.
    uint64_t count = 0;
    /// What the shares are of: samples, or nanoseconds.
    uint64_t weight = 0;
    /// The monitor's, in MONITOR TIME.
    std::string class_signature;
};

/// CPU SAMPLES, CPU TIME or MONITOR TIME.
struct Ranking {
    /// The weight of all rows, with those that the cutoff has dropped.
    uint64_t total = 0;
    /// The heaviest first.
    std::vector<Ranked> rows;
};

struct MonitorDump {
    struct Thread {
        ThreadNumber number = 0;
        TraceNumber trace = empty_trace;
        /// JVMTI's bits.
        uint32_t state = 0;
    };
    std::vector<Thread> threads;
    std::vector<MonitorUse> monitors;
};

struct SiteCounts {
    uint64_t live_bytes = 0;
    uint64_t live_objects = 0;
    uint64_t allocated_bytes = 0;
    uint64_t allocated_objects = 0;
};

struct Site {
    TraceNumber trace = empty_trace;
    /// "[B" or "Lcom/ex/F;"
    std::string class_signature;
    SiteCounts counts;
};

struct Sites {
    /// With the rows that the cutoff has dropped.
    SiteCounts total;
    double cutoff = 0;
    /// By live bytes, the most first.
    std::vector<Site> rows;
};

}  // namespace perf_java::hprof

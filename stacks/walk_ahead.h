#pragma once

#include <chrono>
#include <span>

#include "stacks/processes.h"

namespace perf_java {

/// Walks snapshots on several threads before the Converter gets them, once one thread would fall behind.
class WalkAhead {
public:
    /// May set the `unwound` of these samples, which lasts until the next call.
    void walk(std::span<RawRecord> records, RecordedProcesses& processes);

private:
    /// What one walk has cost of late. 0 before the first large batch.
    std::chrono::nanoseconds cost_{};
};

}  // namespace perf_java

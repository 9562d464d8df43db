#pragma once

#include <chrono>
#include <vector>

#include "os/mappings.h"

namespace perf_java {

/// Keeps up with where a running process has code, for a sampler that is not told by the kernel.
class CodeMappings {
public:
    explicit CodeMappings(pid_t pid) : pid_{pid} {}

    /// The executable mappings that are new since the last call. `library_pages` is as in a snapshot.
    /// With thousands of threads the list is slow to read, so calls take a thousandth of the time at most, or
    /// a tenth while libraries are being loaded.
    std::vector<Mapping> changes(uint64_t library_pages);

private:
    pid_t pid_;
    std::vector<Mapping> known_;
    uint64_t library_pages_ = 0;
    std::chrono::nanoseconds last_read_{};
    std::chrono::nanoseconds cost_{};
};

}  // namespace perf_java

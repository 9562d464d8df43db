#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/perf_data/header.h"
#include "os/fd.h"
#include "os/shared_memory.h"

namespace perf_java {

/// The kernel's records of a command's forks, execs and mappings. Its processes may be gone before /proc can
/// be read. The events are inherited, so they tell of no other process.
class SideBand {
public:
    /// The record's views point into `bytes`.
    using Handler = std::function<void(const RawRecord& record, std::unique_ptr<std::string> bytes)>;

    /// For a process that has one thread.
    explicit SideBand(pid_t pid);

    /// Gives the records since the last call, in no order. False if the kernel has dropped some.
    bool read(const Handler& handle);

private:
    std::vector<Fd> events_;
    std::vector<SharedMemory> buffers_;
};

}  // namespace perf_java

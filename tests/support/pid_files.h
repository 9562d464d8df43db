#pragma once

#include <sys/types.h>

namespace perf_java::test {

/// The files in /tmp that are named after a process that the test has started: its map, its attach socket
/// and the like. Pids come round again within one run, so what a dead process leaves would mislead a later
/// test.
class PidFiles {
public:
    /// Removes those that are older than the process.
    explicit PidFiles(pid_t pid);
    PidFiles(const PidFiles&) = delete;
    PidFiles& operator=(const PidFiles&) = delete;
    /// Removes them all.
    ~PidFiles();

private:
    pid_t pid_;
};

}  // namespace perf_java::test

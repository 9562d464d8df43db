#pragma once

#include <span>

#include "os/child.h"

namespace perf_java {

/// A file in memory that perf writes to and we empty behind it.
///
/// Into a pipe, perf puts the ids of all its counters in one record, which has 16 bits for its size. There is
/// a counter for each thread on each processor, so that ends at 127 threads on 64 processors. A file has no
/// such limit.
class PerfOutputFile {
public:
    /// Whether that many counters of one event are near the pipe's limit.
    static bool is_needed_for(uint64_t counters) { return counters > 6000; }

    const Fd& file() const { return file_; }

    /// What perf appends as it ends is no record, and nothing marks where that begins. So only bytes that
    /// were there before a ping that it answered are read.
    void note_ping();
    /// Also lets the file grow by no more than 1 GiB, in case this process is stopped.
    void note_answer(pid_t perf);
    void note_end();
    /// The next bytes of the records.
    size_t read(std::span<char> buffer);

private:
    Fd file_ = memory_file();
    uint64_t size_at_ping_ = 0;
    uint64_t start_ = 0;
    uint64_t position_ = 0;
    uint64_t end_ = 0;
};

}  // namespace perf_java

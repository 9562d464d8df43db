#pragma once

#include <functional>

#include "formats/perf_data/records.h"
#include "os/mappings.h"

namespace perf_java {

std::string path_as_perf_has_it(const Mapping& mapping);
/// `path` must outlive the result.
MappingRecord code_record(pid_t pid, const Mapping& mapping, std::string_view path);

/// A process's threads and code as /proc shows them now, which the kernel's records tell only as they change.
///
/// perf reads the same when it starts, but gives up if a thread ends meanwhile. Here that thread is left out.
class RunningProcess {
public:
    explicit RunningProcess(pid_t pid);

    /// Gives COMM and MMAP2 records with the time 0, as perf's own have.
    void make_records(const PerfEvent& event, const std::function<void(const PerfRecord&)>& handle) const;

private:
    pid_t pid_;
    std::map<pid_t, std::string> thread_names_;
    std::vector<Mapping> mappings_;
};

}  // namespace perf_java

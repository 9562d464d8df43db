#pragma once

#include <string>
#include <vector>

#include "os/fd.h"

namespace perf_java::hprof {

struct DumpEstimate {
    uint64_t likely_bytes = 0;
    /// This counts where a file is memory, since the kernel would kill the JVM if it did not fit.
    uint64_t most_bytes = 0;
};

/// A hidden folder of mode 0700 for the JVM's own dump, which goes with this object. If the server is killed
/// along with the JVM, the next one in the same place removes it.
class HeapFolder {
public:
    /// In the first of `parents` that has room, and on a disk if one has. Throws if none has.
    HeapFolder(const std::vector<std::string>& parents, pid_t jvm, const DumpEstimate& size);
    HeapFolder(const HeapFolder&) = delete;
    HeapFolder& operator=(const HeapFolder&) = delete;
    ~HeapFolder();

    /// Absolute.
    const std::string& path() const { return path_; }
    /// It stays readable when the folder has gone.
    Fd open_dump() const;

private:
    std::string path_;
    /// Its lock tells it from an abandoned one.
    Fd folder_;
};

}  // namespace perf_java::hprof

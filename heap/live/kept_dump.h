#pragma once

#include <string>

#include "os/fd.h"

namespace perf_java::heap {

/// Whether the name ends in .hprof or .hprof.gz.
bool is_dump_name(std::string_view path);

/// The file that -o keeps a dump in. It appears whole or not at all, and only the caller can read it.
class KeptDump {
public:
    /// Throws at once if `path` cannot be written.
    explicit KeptDump(std::string path);

    const std::string& path() const { return path_; }
    const Fd& folder() const { return folder_; }
    bool is_gzipped() const;

    /// Gives the dump this name too if it is on the same mount, and else copies or packs it. The result is
    /// the one to analyse, and is never packed.
    Fd keep(Fd dump) const;

private:
    bool link(const Fd& dump) const;
    void copy(const Fd& dump) const;

    std::string path_;
    Fd folder_;
};

}  // namespace perf_java::heap

#pragma once

#include <string>

#include "agent/core/mailbox.h"
#include "jit/map_options.h"

namespace perf_java::agent {

/// Writes jit-PID.dump, from which `perf inject --jit` makes an ELF file for each piece of code. The format
/// is in the kernel tree's tools/perf/Documentation/jitdump-specification.txt.
///
/// It ends by itself, after its last whole record, when a write fails or it reaches 1 GiB.
class JitdumpFile {
public:
    JitdumpFile() = default;
    JitdumpFile(const JitdumpFile&) = delete;
    JitdumpFile& operator=(const JitdumpFile&) = delete;
    ~JitdumpFile() { end(); }

    /// Begins with all the code that the JVM has. The source of code must be on.
    Outcome begin(const std::string& folder, const MapOptions& options);
    /// Does nothing unless it is open.
    void add(const CodeEvent& event);
    void end();

    bool is_open() const { return static_cast<bool>(file_); }
    const std::string& path() const { return path_; }

private:
    std::string records_of(const CodeEvent& event);

    std::string path_;
    MapOptions options_;
    Descriptor file_;
    /// perf finds the file through this executable mapping of it.
    void* marker_ = nullptr;
    uint64_t size_ = 0;
    uint64_t code_index_ = 0;
};

}  // namespace perf_java::agent

#pragma once

#include <string>
#include <string_view>

#include "agent/core/system.h"

namespace perf_java::agent {

/// A file that appears whole or not at all. It is written under a new name beside its place and then renamed,
/// so a link that someone planted there is replaced and never followed. Only the JVM's user may read it,
/// unless that user has opened the file before it to all.
class NewFile {
public:
    explicit NewFile(std::string path);
    NewFile(const NewFile&) = delete;
    NewFile& operator=(const NewFile&) = delete;
    ~NewFile();

    /// After a failure, of this or of the constructor, it does nothing more, and `failure` says why.
    void append(std::string_view bytes);
    const Outcome& failure() const { return failure_; }
    Outcome publish();
    /// For appending to the published file.
    Descriptor take_descriptor() { return std::move(file_); }

private:
    std::string path_;
    std::string draft_path_;
    Descriptor file_;
    Outcome failure_;
};

/// FOLDER/perf-PID.map
std::string map_path_in(const std::string& folder);
Outcome write_map_file(const std::string& folder, std::string_view text);

}  // namespace perf_java::agent

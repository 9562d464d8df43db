#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "attach/jvm.h"
#include "os/fd.h"

namespace perf_java {

/// A /tmp that others control: a JVM's, or the host's. No link in it is followed, and no FIFO or device opened.
class TmpFolder {
public:
    /// The JVM's own. It stays usable after the JVM and its container are gone. Throws if it is out of reach.
    explicit TmpFolder(const Jvm& jvm);
    /// The caller's.
    TmpFolder();

    int fd() const { return folder_.get(); }
    /// For messages, such as "/proc/42/root/tmp/NAME".
    std::string path_of(const std::string& name) const { return path_ + "/" + name; }
    bool is_same_as(const TmpFolder& other) const;

    /// Opens `name` for reading if it is a regular file with one link that belongs to `owner` or to root.
    /// The owner decides its size, so bound what you read.
    std::optional<Fd> open_regular(const std::string& name, uid_t owner) const;
    /// Describes `name` itself, not a link's target.
    std::optional<struct stat> status_of(const std::string& name) const;
    void remove(const std::string& name) const;

private:
    std::string path_;
    Fd folder_;
};

/// Opens a regular file for reading, by a path as the JVM sees it. Links cannot lead out of the JVM's root.
std::optional<Fd> open_in_jvm_root(const Jvm& jvm, const std::string& path);

}  // namespace perf_java

#pragma once

#include <sys/stat.h>

#include <string>

#include "os/fd.h"

namespace perf_java {

/// Opens a regular file for reading, and never a device or a FIFO. With a `root`, such as "/proc/42/root",
/// links cannot lead out of it. `flags` may be O_NOFOLLOW. The result is closed on any failure.
Fd open_regular_file(const std::string& root, const std::string& path, int flags = 0);
/// Opens for reading what an O_PATH descriptor refers to. The result is closed unless that is a regular file.
Fd reopen_if_regular(const Fd& handle);

/// Up to `limit` bytes of a regular file, and no more than its size says.
std::string read_at_most(const Fd& file, size_t limit);

/// All zeros for a closed descriptor.
struct stat status_of_fd(const Fd& file);
/// "/proc/self/fd/N", which reaches an open file whatever has become of its name.
std::string path_of_fd(int fd);

bool has_inode(const Fd& file, uint64_t inode);

}  // namespace perf_java

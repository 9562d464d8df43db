#include "os/regular_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "os/fresh_pages.h"
#include "os/in_root.h"

namespace perf_java {

Fd open_regular_file(const std::string& root, const std::string& path, int flags) {
    return reopen_if_regular(root.empty() ? Fd{open(path.c_str(), flags | O_PATH | O_CLOEXEC)}
                                          : resolve_in_root(root, path, flags));
}

Fd reopen_if_regular(const Fd& handle) {
    if (!handle || !S_ISREG(status_of_fd(handle).st_mode)) {
        return {};
    }
    // Without O_NONBLOCK, the owner of a lease could make us wait.
    return Fd{open(path_of_fd(handle.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
}

std::string read_at_most(const Fd& file, size_t limit) {
    limit = std::min<size_t>(limit, status_of_fd(file).st_size);
    std::string bytes;
    reserve_pages(bytes, limit);
    bytes.resize(limit);
    size_t size = 0;
    while (size < bytes.size()) {
        const ssize_t more = pread(file.get(), bytes.data() + size, bytes.size() - size, size);
        if (more <= 0) {
            break;
        }
        size += more;
    }
    bytes.resize(size);
    return bytes;
}

struct stat status_of_fd(const Fd& file) {
    struct stat status{};
    fstat(file.get(), &status);
    return status;
}

std::string path_of_fd(int fd) {
    return fmt::format("/proc/self/fd/{}", fd);
}

/// An overlay file system puts the number of its layer in the high bits.
bool has_inode(const Fd& file, uint64_t inode) {
    return static_cast<uint32_t>(status_of_fd(file).st_ino) == static_cast<uint32_t>(inode);
}

}  // namespace perf_java

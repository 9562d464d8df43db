#include "os/regular_file.h"

#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace perf_java {

Fd open_regular_file(const std::string& root, const std::string& path, int flags) {
    flags |= O_PATH | O_CLOEXEC;
    Fd place;
    if (root.empty()) {
        place = Fd{open(path.c_str(), flags)};
    } else if (const Fd top{open(root.c_str(), O_PATH | O_CLOEXEC)}; top) {
        const open_how how{.flags = static_cast<uint64_t>(flags), .resolve = RESOLVE_IN_ROOT};
        place = Fd{static_cast<int>(syscall(SYS_openat2, top.get(), path.c_str(), &how, sizeof how))};
    }
    struct stat status{};
    if (!place || fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return {};
    }
    return Fd{open(fmt::format("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
}

}  // namespace perf_java

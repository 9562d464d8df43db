#include "os/in_root.h"

#include <cerrno>
#include <vector>

#include "os/folder_entries.h"
#include "os/regular_file.h"

namespace perf_java {

// RESOLVE_IN_ROOT needs Linux 5.6 and a seccomp profile that knows openat2, so this walks the path itself.
Fd resolve_in_root(const std::string& root, const std::string& path, int flags) {
    constexpr size_t deepest = 128;
    int links_left = 40;
    std::vector<Fd> folders;
    folders.emplace_back(open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    for (std::string rest = path; folders.back() && !rest.empty();) {
        const std::string name = rest.substr(0, rest.find('/'));
        rest.erase(0, name.size() + 1);
        if (name == ".." && folders.size() > 1) {
            folders.pop_back();
        }
        if (name.empty() || name == "." || name == "..") {
            continue;
        }
        Fd next{openat(folders.back().get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
        if (links_left == 0 || folders.size() == deepest) {
            errno = ELOOP;
            return {};
        }
        const bool follows_link = (flags & O_NOFOLLOW) == 0 || !rest.empty();
        if (follows_link && next && S_ISLNK(status_of_fd(next).st_mode)) {
            --links_left;
            rest = link_target("", next.get()) + "/" + rest;
            folders.resize(rest.starts_with('/') ? 1 : folders.size());
        } else {
            folders.push_back(std::move(next));
        }
    }
    return std::move(folders.back());
}

}  // namespace perf_java

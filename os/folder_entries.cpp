#include "os/folder_entries.h"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>
#include <string_view>

namespace perf_java {

std::vector<std::string> folder_entries(const std::string& path, size_t limit) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder{opendir(path.c_str()), closedir};
    std::vector<std::string> names;
    while (const dirent* entry = folder && names.size() < limit ? readdir(folder.get()) : nullptr) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") {
            names.emplace_back(name);
        }
    }
    return names;
}

std::string link_target(const std::string& path, int folder) {
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlinkat(folder, path.c_str(), target.data(), target.size());
    return size > 0 ? std::string(target.data(), size) : std::string{};
}

}  // namespace perf_java

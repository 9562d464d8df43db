#include "attach/find/container.h"

#include <unistd.h>

#include "os/fd.h"
#include "os/text.h"

namespace perf_java {

std::string container_id(std::string_view cgroups) {
    std::string id;
    for (const std::string_view part : split(cgroups, "/-.:\n")) {
        if (part.size() == 64 && part.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
            id = part.substr(0, 12);
        }
    }
    return id;
}

std::string describe_container(const ProcessStatus& process) {
    const auto id_of = [](pid_t pid) {
        return container_id(try_read_file(proc_path(pid, "cgroup")).value_or(""));
    };
    if (std::string id = id_of(process.pid); !id.empty() && id != id_of(getpid())) {
        return id;
    }
    const auto has_own = [&](const std::string& name) {
        const std::string path = proc_path(process.pid, name);
        return access(path.c_str(), F_OK) == 0 && !is_same_file(path, "/proc/self/" + name);
    };
    std::vector<std::string> own;
    if (process.pid_depth > 0) {
        own.emplace_back("pids");
    }
    if (has_own("ns/user")) {
        own.emplace_back("users");
    }
    if (has_own("root")) {
        own.emplace_back("root");
    } else if (has_own("ns/mnt")) {
        own.emplace_back("mounts");
    }
    return own.empty() ? "" : "own " + join(own, ",");
}

}  // namespace perf_java

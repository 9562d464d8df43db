#include "tests/support/cgroup.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cgroups.h"

namespace perf_java::test {

Cgroup::Cgroup(const std::string& controller) {
    const std::string lines = "\n" + read_file("/proc/self/cgroup");
    const size_t own_line = lines.find(":" + controller + ":");
    const bool is_version_1 = own_line != std::string::npos;
    const size_t path = lines.find('/', is_version_1 ? own_line : lines.find("\n0::"));
    folder_ = fmt::format("/sys/fs/cgroup/{}{}/perf-java-test-{}", is_version_1 ? controller : "",
                          lines.substr(path, lines.find('\n', path) - path), getpid());
    const bool has_old_names = is_version_1 && controller == "memory";
    limit_file_ = fmt::format("{}/{}.{}", folder_, controller, has_old_names ? "limit_in_bytes" : "max");
    use_file_ = fmt::format("{}/{}.{}", folder_, controller, has_old_names ? "usage_in_bytes" : "current");
    mkdir(folder_.c_str(), 0755);
    mkdir((folder_ + "/inner").c_str(), 0755);
}

Cgroup::~Cgroup() {
    eventually([&] { return rmdir((folder_ + "/inner").c_str()) == 0 || errno != EBUSY; });
    rmdir(folder_.c_str());
}

bool Cgroup::is_usable() const {
    return access(limit_file_.c_str(), W_OK) == 0;
}

Words Cgroup::enter() const {
    return {"sh", "-ec", R"(echo $$ >"$0/inner/cgroup.procs"; exec "$@")", folder_};
}

void Cgroup::leave_room(uint64_t amount) const {
    // What the JVM has read into the page cache would be more room.
    const std::string statistics = try_read_file(folder_ + "/memory.stat").value_or("");
    const auto size_of = [&](const std::string& list) {
        return number_after(statistics, "total_" + list).value_or(number_after(statistics, list).value_or(0));
    };
    const uint64_t used =
        std::stoull(read_file(use_file_)) - size_of("inactive_file") - size_of("active_file");
    write_all(open_file(limit_file_, O_WRONLY).get(), std::to_string(used + amount), limit_file_);
}

}  // namespace perf_java::test

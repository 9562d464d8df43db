#include "attach/load/leftovers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "attach/load/attach_socket.h"
#include "os/folder_entries.h"

namespace perf_java {
namespace {

constexpr std::string_view scratch_prefix = ".perf-java-";

bool is_left_over(const TmpFolder& tmp, const std::string& name, const struct stat& status) {
    using namespace std::chrono_literals;
    // bind makes the file a moment before the socket can be found through it.
    if (name.ends_with(".sock")) {
        return S_ISSOCK(status.st_mode) && time_since(status.st_mtim) > 5s && !is_live_socket(tmp, name);
    }
    // A map that was renamed to .old keeps its mtime, so its ctime tells when that happened.
    return name.ends_with(".old") ? time_since(status.st_ctim) > 2min
                                  : name.ends_with(".part") && time_since(status.st_mtim) > 2min;
}

}  // namespace

std::string scratch_name(std::string_view ending) {
    return fmt::format("{}{}{}", scratch_prefix, random_name(), ending);
}

bool is_scratch_name(std::string_view name) {
    return name.starts_with(scratch_prefix);
}

void remove_leftovers(const Jvm& jvm, const TmpFolder& tmp) {
    constexpr size_t most_entries = 4096;
    for (const std::string& name : folder_entries(path_of_fd(tmp.fd()), most_entries)) {
        const std::optional<struct stat> status = is_scratch_name(name) ? tmp.status_of(name) : std::nullopt;
        if (status && (status->st_uid == jvm.uid || status->st_uid == geteuid()) &&
            is_left_over(tmp, name, *status)) {
            tmp.remove(name);
        }
    }
}

// A datagram socket cannot connect to a stream socket, and the error tells a live one from a dead one.
bool is_live_socket(const TmpFolder& tmp, const std::string& name) {
    const Fd handle = tmp.handle_of(name);
    return S_ISSOCK(status_of_fd(handle).st_mode) &&
           (unix_socket(path_of_fd(handle.get()), connect, SOCK_DGRAM) || errno != ECONNREFUSED);
}

}  // namespace perf_java

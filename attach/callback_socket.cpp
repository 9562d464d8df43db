#include "attach/callback_socket.h"

#include <fmt/core.h>

#include <cerrno>

#include "attach/attach_socket.h"
#include "attach/folder_entries.h"
#include "attach/identity.h"

namespace perf_java {
namespace {

constexpr std::string_view callback_prefix = ".perf-java-";
constexpr std::string_view callback_ending = ".sock";

/// A datagram socket cannot connect to a stream socket, so a live one is not disturbed, and the error tells
/// the two apart.
void remove_dead_callbacks(const Jvm& jvm, const TmpFolder& tmp) {
    constexpr size_t most_entries = 4096;
    for (const std::string& name : folder_entries(path_of_fd(tmp.fd()), most_entries)) {
        const std::optional<struct stat> status =
            name.starts_with(callback_prefix) && name.ends_with(callback_ending) ? tmp.status_of(name)
                                                                                 : std::nullopt;
        // bind makes the file a moment before the socket can be found through it.
        if (status && S_ISSOCK(status->st_mode) && status->st_uid == jvm.uid &&
            status->st_mtime < time(nullptr) - 5 &&
            !unix_socket(path_of_fd(tmp.fd()) + "/" + name, connect, SOCK_DGRAM) && errno == ECONNREFUSED) {
            tmp.remove(name);
        }
    }
}

}  // namespace

CallbackSocket::CallbackSocket(const Jvm& jvm, const TmpFolder& tmp)
    : jvm_{jvm}, tmp_{tmp}, name_{fmt::format("{}{}{}", callback_prefix, random_name(), callback_ending)} {
    as_jvm_user(jvm, [&] {
        remove_dead_callbacks(jvm, tmp);
        socket_ = unix_socket(path_of_fd(tmp.fd()) + "/" + name_, bind);
        if (!socket_ || listen(socket_.get(), 4) != 0) {
            throw errno_error(fmt::format("Cannot make the socket {}", tmp.path_of(name_)),
                              "Use --via memory.");
        }
    });
}

Fd CallbackSocket::accept(const Deadline& deadline) const {
    do {
        wait_readable(socket_.get(), deadline.left());
        Fd connection{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
        if (connection && peer_of(connection) == jvm_.pid) {
            return connection;
        }
    } while (!deadline.has_passed());
    throw no_answer(jvm_, deadline);
}

}  // namespace perf_java

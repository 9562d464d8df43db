#include "attach/load/callback_socket.h"

#include <fmt/core.h>

#include "attach/load/attach_socket.h"
#include "attach/load/identity.h"
#include "attach/load/leftovers.h"

namespace perf_java {

CallbackSocket::CallbackSocket(const Jvm& jvm, const TmpFolder& tmp)
    : jvm_{jvm}, tmp_{tmp}, name_{scratch_name(".sock")} {
    as_jvm_user(jvm, [&] {
        socket_ = unix_socket(path_of_fd(tmp.fd()) + "/" + name_, bind);
        if (!socket_ || listen(socket_.get(), 4) != 0) {
            throw errno_error(fmt::format("Cannot make the socket {}", tmp.path_of(name_)));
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

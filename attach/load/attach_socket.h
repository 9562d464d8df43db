#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "attach/find/jvm.h"
#include "attach/load/deadline.h"
#include "attach/load/tmp_folder.h"
#include "os/error.h"
#include "os/fd.h"

namespace perf_java {

/// Connects to the JVM's attach listener, and starts that if need be. The socket does not block.
///
/// This is the only code that signals a JVM. It sends one SIGQUIT at most, to a JVM that is shown to be ready
/// for it. Any other process would die of that signal, or print a thread dump.
Fd connect_to_listener(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline);

/// Why `connect_to_listener` would fail, as far as can be told without trying.
std::optional<Error> listener_obstacle(const Jvm& jvm, const TmpFolder& tmp);

/// The error for a JVM that has exited, is stopped or is just too slow.
Error no_answer(const Jvm& jvm, const Deadline& deadline);

/// The process at the other end of a Unix socket, or 0.
pid_t peer_of(const Fd& socket);

/// Makes a Unix socket that does not block, and gives it to `connect` or `bind`. Invalid, with errno, on
/// failure.
Fd unix_socket(const std::string& path, int (*attach_to)(int, const sockaddr*, socklen_t),
               int type = SOCK_STREAM);

}  // namespace perf_java

// HotSpot starts its listener when it gets SIGQUIT and finds the trigger file. Without the trigger, or with
// the listener already up, the same signal prints a thread dump (the case SIGBREAK in runtime/os.cpp). So
// our commands take turns under a lock on /proc/PID/task, and each looks for the socket first.
#include "attach/load/attach_socket.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "attach/load/burden.h"
#include "attach/load/identity.h"
#include "attach/load/signal_obstacle.h"
#include "attach/load/trigger.h"
#include "os/process_rights.h"
#include "os/process_status.h"

namespace perf_java {
namespace {

bool is_socket_of(const Jvm& jvm, const Fd& handle) {
    const struct stat status = status_of_fd(handle);
    return S_ISSOCK(status.st_mode) && status.st_uid == jvm.uid;
}

/// Nothing if no listener is there.
std::optional<Fd> try_connect(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline) {
    const Fd handle = tmp.handle_of(listener_socket_name(jvm));
    if (!is_socket_of(jvm, handle)) {
        return std::nullopt;
    }
    Fd socket;
    as_jvm_user(jvm, [&] {
        do {
            socket = unix_socket(path_of_fd(handle.get()), connect);
        } while (!socket && errno == EAGAIN && deadline.pause());
    });
    if (!socket && errno == ECONNREFUSED) {
        return std::nullopt;
    }
    const std::string path = tmp.path_of(listener_socket_name(jvm));
    if (!socket) {
        throw deadline.has_passed() ? no_answer(jvm, deadline) : errno_error("Cannot connect to " + path);
    }
    if (peer_of(socket) != jvm.pid) {
        throw Error{
            fmt::format("Process {} listens on {}, in place of JVM {}", peer_of(socket), path, jvm.pid),
            "Remove that socket."};
    }
    return socket;
}

/// Waits until `is_done`. Throws if the JVM exits or the time is up.
void wait_for_jvm(const Jvm& jvm, const Deadline& deadline, const std::function<bool()>& is_done) {
    while (!is_done()) {
        if (!is_running(jvm) || !deadline.pause()) {
            throw no_answer(jvm, deadline);
        }
    }
}

bool is_stopped(const Jvm& jvm) {
    return read_process_status(jvm.pid).value_or(ProcessStatus{}).is_stopped;
}

/// From Linux 5.1 on an open /proc/PID stands for one process, even if its pid is used again.
void send_sigquit(const Jvm& jvm, const Deadline& deadline) {
    const Fd folder{open(proc_path(jvm.pid, "").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    if (!process || process->start_ticks != jvm.start_ticks || !process->catches_sigquit) {
        throw no_answer(jvm, deadline);
    }
    if (!process->sigquit_is_pending &&
        syscall(SYS_pidfd_send_signal, folder.get(), SIGQUIT, nullptr, 0) != 0 &&
        (errno == ESRCH || kill(jvm.pid, SIGQUIT) != 0)) {
        throw errno == ESRCH ? no_answer(jvm, deadline)
                             : errno_error(fmt::format("Cannot signal JVM {}", jvm.pid), run_as_root_hint());
    }
}

/// Whether a listener may be on its way unasked. Another tool may have called for it, and with -Xrs or
/// -XX:+StartAttachListener it starts with the JVM. A new thread also takes a moment to name itself.
bool listener_may_be_starting(const Jvm& jvm, const TmpFolder& tmp) {
    const bool is_young =
        read_process_status(jvm.pid).value_or(ProcessStatus{}).age() < std::chrono::seconds{2};
    return trigger_state(jvm, tmp) != TriggerState::absent ||
           !has_thread_named(jvm.pid, "Signal Dispatcher") ||
           (is_young && has_thread_named(jvm.pid, "Attach Listener"));
}

Fd start_listener(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline) {
    std::optional<Fd> socket;
    const auto is_connected = [&] { return (socket = try_connect(jvm, tmp, deadline)).has_value(); };
    const Fd lock{open(proc_path(jvm.pid, "task").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    wait_for_jvm(jvm, deadline, [&] {
        return !is_stopped(jvm) && has_started(jvm) && flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    });
    // An earlier command may have sent a signal that the JVM has not handled yet.
    wait_for_jvm(jvm, deadline,
                 [&] { return is_connected() || trigger_state(jvm, tmp) != TriggerState::signalled; });
    const Deadline short_wait{
        std::min<std::chrono::nanoseconds>(deadline.left() / 2, std::chrono::seconds{1})};
    while (!socket && listener_may_be_starting(jvm, tmp) && short_wait.pause()) {
        is_connected();
    }
    const std::optional<Error> obstacle = socket ? std::nullopt : signal_obstacle(jvm, tmp);
    if (socket || is_connected()) {
        return std::move(*socket);
    }
    if (obstacle) {
        throw is_running(jvm) ? *obstacle : no_answer(jvm, deadline);
    }
    // The waits above may have been long.
    if (const std::optional<Error> shortage = burden_obstacle(jvm, AttachJob::brief)) {
        throw Error{*shortage};
    }
    if (!tmp.remove(listener_socket_name(jvm))) {
        throw errno_error(fmt::format("Cannot remove {}, which is not the JVM's socket",
                                      tmp.path_of(listener_socket_name(jvm))),
                          "Remove it as root.");
    }
    Trigger trigger{jvm, tmp};
    send_sigquit(jvm, deadline);
    trigger.note_signal();
    wait_for_jvm(jvm, deadline, is_connected);
    trigger.note_answer();
    return std::move(*socket);
}

}  // namespace

Fd connect_to_listener(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline) {
    refuse_unsupported(jvm);
    if (jvm.flags.attach_is_disabled) {
        throw attach_is_disabled(jvm);
    }
    std::optional<Fd> socket = try_connect(jvm, tmp, deadline);
    return socket ? std::move(*socket) : start_listener(jvm, tmp, deadline);
}

std::optional<Error> listener_obstacle(const Jvm& jvm, const TmpFolder& tmp) {
    if (jvm.flags.attach_is_disabled) {
        return attach_is_disabled(jvm);
    }
    if (is_stopped(jvm)) {
        return no_answer(jvm, Deadline{{}});
    }
    return is_socket_of(jvm, tmp.handle_of(listener_socket_name(jvm))) ? std::nullopt
                                                                       : signal_obstacle(jvm, tmp);
}

Error no_answer(const Jvm& jvm, const Deadline& deadline) {
    if (!is_running(jvm)) {
        return Error{fmt::format("JVM {} has exited", jvm.pid)};
    }
    if (is_stopped(jvm)) {
        return Error{fmt::format("JVM {} is stopped, so it cannot answer", jvm.pid),
                     fmt::format("Let it go on: kill -CONT {}", jvm.pid)};
    }
    return Error{fmt::format("JVM {} did not answer within {:g} s", jvm.pid, deadline.seconds()),
                 "It may be in a long pause. Try again, or give `map` a longer --timeout."};
}

pid_t peer_of(const Fd& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

Fd unix_socket(const std::string& path, int (*attach_to)(int, const sockaddr*, socklen_t), int type) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    Fd made{socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    // bind gives the file this mode.
    fchmod(made.get(), 0600);
    if (made && attach_to(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        made.close();
    }
    return made;
}

}  // namespace perf_java

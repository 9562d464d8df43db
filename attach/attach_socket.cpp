// HotSpot starts its listener when it gets SIGQUIT and finds the trigger file .attach_pidN, owned by its own
// user, in its working folder or else in /tmp. Without the trigger, or with the listener already up, the same
// signal prints a thread dump. So launchers take turns under a lock, and each looks for the socket first.
#include "attach/attach_socket.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "attach/identity.h"
#include "attach/jvm_release.h"
#include "attach/process_status.h"

namespace perf_java {
namespace {

constexpr const char* use_memory = "Use --via memory, which needs no attach.";

std::string socket_name(const Jvm& jvm) {
    return fmt::format(".java_pid{}", jvm.nspid);
}

bool has_own_socket(const Jvm& jvm, const TmpFolder& tmp) {
    const std::optional<struct stat> status = tmp.status_of(socket_name(jvm));
    return status && S_ISSOCK(status->st_mode) && status->st_uid == jvm.uid;
}

/// Nothing if no listener is there.
std::optional<Fd> try_connect(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline) {
    const Fd place{openat(tmp.fd(), socket_name(jvm).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    struct stat status{};
    if (!place || fstat(place.get(), &status) != 0 || !S_ISSOCK(status.st_mode) || status.st_uid != jvm.uid) {
        return std::nullopt;
    }
    Fd socket;
    as_jvm_user(jvm, [&] {
        do {
            socket = unix_socket(path_of_fd(place.get()), connect);
        } while (!socket && errno == EAGAIN && deadline.pause());
    });
    if (!socket && errno == ECONNREFUSED) {
        return std::nullopt;
    }
    const std::string path = tmp.path_of(socket_name(jvm));
    if (!socket) {
        throw deadline.has_passed() ? no_answer(jvm, deadline) : errno_error("Cannot connect to " + path);
    }
    if (peer_of(socket) != jvm.pid) {
        throw Error{
            fmt::format("Process {} listens on {}, in place of JVM {}", peer_of(socket), path, jvm.pid),
            "Remove that socket, or use --via memory."};
    }
    return socket;
}

/// JDK-8225690 taught HotSpot to make a new socket when its own has been deleted.
bool remakes_its_socket(const Jvm& jvm) {
    const auto [version, update] = parse_jvm_release(jvm.release);
    return version >= 14 || (version == 11 && update >= 5) || (version == 8 && update >= 262);
}

std::optional<Error> signal_obstacle(const Jvm& jvm, const TmpFolder& tmp) {
    if (jvm.flags.reduces_signals) {
        return Error{
            fmt::format("JVM {} runs with -Xrs and its attach socket is gone, so a signal would kill it",
                        jvm.pid),
            use_memory};
    }
    if (tmp.has_mount_flag(ST_RDONLY)) {
        return Error{fmt::format("JVM {} has a read-only /tmp, so it cannot make its attach socket", jvm.pid),
                     use_memory};
    }
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    if (!has_started(jvm)) {
        return Error{fmt::format("JVM {} has not finished starting", jvm.pid), "Try again in a moment."};
    }
    if (!process || !process->catches_sigquit) {
        return Error{fmt::format("JVM {} does not handle SIGQUIT, so attaching would kill it", jvm.pid),
                     use_memory};
    }
    if (!remakes_its_socket(jvm) && has_thread_named(jvm.pid, "Attach Listener")) {
        return Error{fmt::format("{} was deleted, and JDK {} never makes a new one",
                                 tmp.path_of(socket_name(jvm)), jvm.release),
                     use_memory};
    }
    return std::nullopt;
}

/// The trigger file, for as long as the JVM may look for it.
class Trigger {
public:
    Trigger(const Jvm& jvm, const TmpFolder& tmp)
        : jvm_{jvm}, name_{fmt::format(".attach_pid{}", jvm.nspid)} {
        const Fd working_folder{open(proc_path(jvm.pid, "cwd").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
        struct stat left{};
        // A file of this name in the working folder hides the one in /tmp.
        const bool is_hidden =
            fstatat(working_folder.get(), name_.c_str(), &left, AT_SYMLINK_NOFOLLOW) == 0 &&
            unlinkat(working_folder.get(), name_.c_str(), 0) != 0;
        const bool is_in_the_way = is_hidden || !tmp.remove(name_);
        folder_ = Fd{fcntl(is_in_the_way ? working_folder.get() : tmp.fd(), F_DUPFD_CLOEXEC, 0)};
        as_jvm_user(jvm, [&] {
            const Fd file{
                openat(folder_.get(), name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)};
            if (!file && is_in_the_way) {
                throw Error{fmt::format("{} is in the way of attaching, and cannot be removed",
                                        is_hidden ? proc_path(jvm.pid, "cwd/" + name_) : tmp.path_of(name_)),
                            "Remove it as root, or use --via memory."};
            }
            if (!file) {
                throw errno_error(fmt::format("Cannot make {} as the JVM's user", tmp.path_of(name_)),
                                  use_memory);
            }
        });
    }
    Trigger(const Trigger&) = delete;
    Trigger& operator=(const Trigger&) = delete;

    /// A frozen JVM gets its signal when it thaws, and must find the trigger then.
    ~Trigger() {
        const std::optional<ProcessStatus> process = read_process_status(jvm_.pid);
        if (!process || process->has_exited || !(process->sigquit_is_pending || process->is_stopped)) {
            unlinkat(folder_.get(), name_.c_str(), 0);
        }
    }

private:
    const Jvm& jvm_;
    std::string name_;
    Fd folder_;
};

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

Fd start_listener(const Jvm& jvm, const TmpFolder& tmp, const Deadline& deadline) {
    std::optional<Fd> socket;
    const auto is_connected = [&] { return (socket = try_connect(jvm, tmp, deadline)).has_value(); };
    const Fd lock{open(proc_path(jvm.pid, "task").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    wait_for_jvm(jvm, deadline, [&] {
        return !is_stopped(jvm) && has_started(jvm) && flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
    });
    // With -Xrs the listener starts with the JVM, on a thread that may be late.
    const Deadline grace{jvm.flags.reduces_signals
                             ? std::min<std::chrono::nanoseconds>(deadline.left(), std::chrono::seconds{1})
                             : std::chrono::seconds{0}};
    do {
        if (is_connected()) {
            return std::move(*socket);
        }
    } while (grace.pause());
    if (const std::optional<Error> obstacle = signal_obstacle(jvm, tmp)) {
        throw is_running(jvm) ? *obstacle : no_answer(jvm, deadline);
    }
    if (!tmp.remove(socket_name(jvm))) {
        throw errno_error(
            fmt::format("Cannot remove {}, which is not the JVM's socket", tmp.path_of(socket_name(jvm))),
            "Remove it as root, or use --via memory.");
    }
    const Trigger trigger{jvm, tmp};
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    if (!process || process->start_ticks != jvm.start_ticks || !process->catches_sigquit) {
        throw no_answer(jvm, deadline);
    }
    if (!process->sigquit_is_pending && kill(jvm.pid, SIGQUIT) != 0) {
        throw errno_error(fmt::format("Cannot signal JVM {}", jvm.pid), run_as_root_hint());
    }
    wait_for_jvm(jvm, deadline, is_connected);
    return std::move(*socket);
}

Error attach_is_disabled(const Jvm& jvm) {
    return Error{fmt::format("JVM {} runs with -XX:+DisableAttachMechanism", jvm.pid), use_memory};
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
    return has_own_socket(jvm, tmp) ? std::nullopt : signal_obstacle(jvm, tmp);
}

Error no_answer(const Jvm& jvm, const Deadline& deadline) {
    if (!is_running(jvm)) {
        return Error{fmt::format("JVM {} has exited", jvm.pid)};
    }
    if (is_stopped(jvm)) {
        return Error{fmt::format("JVM {} is stopped, so it cannot answer", jvm.pid),
                     fmt::format("Use --via memory, or let it go on: kill -CONT {}", jvm.pid)};
    }
    return Error{fmt::format("JVM {} did not answer within {:g} s", jvm.pid, deadline.seconds()),
                 "Give it longer with --timeout, or use --via memory."};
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

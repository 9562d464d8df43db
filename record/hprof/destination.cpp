#include "record/hprof/destination.h"

#include <fmt/core.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>
#include <thread>

#include "os/clock.h"
#include "os/error.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java::hprof {
namespace {

constexpr std::chrono::seconds longest_stall{20};
constexpr int output_flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;

/// False with errno set.
bool becomes_writable(const Fd& fd) {
    pollfd wanted{fd.get(), POLLOUT, 0};
    errno = ETIMEDOUT;
    return TEMP_FAILURE_RETRY(poll(&wanted, 1, std::chrono::milliseconds{longest_stall}.count())) > 0;
}

/// With errno set.
bool has_socket_error(const Fd& socket) {
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    errno = error;
    return error != 0;
}

Fd connect_to_listener(const NetAddress& address, const std::string& name) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error =
            getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
        throw Error{fmt::format("Cannot connect to {}: {}", name, gai_strerror(error))};
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner{found, freeaddrinfo};
    for (; found != nullptr; found = found->ai_next) {
        Fd connection{socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
        if (connection &&
            (connect(connection.get(), found->ai_addr, found->ai_addrlen) == 0 ||
             (errno == EINPROGRESS && becomes_writable(connection) && !has_socket_error(connection)))) {
            return connection;
        }
    }
    throw errno_error(fmt::format("Cannot connect to {}", name), "Start the listener first.");
}

/// "java.hprof.txt" becomes "java.hprof.PID.txt". In containers pids repeat, so a count may follow the pid.
std::string spare_file_name(const Options& options, pid_t jvm, int attempt) {
    const std::string_view suffix = options.is_binary ? "" : ".txt";
    std::string_view stem = options.file;
    stem.remove_suffix(stem.ends_with(suffix) ? suffix.size() : 0);
    return fmt::format("{}.{}{}{}", stem, jvm, attempt > 1 ? fmt::format("-{}", attempt) : "", suffix);
}

/// Leaves a file that is there already to its owner alone. A device or a pipe stays as it is.
void make_private(const Fd& file, const std::string& name) {
    if (const struct stat status = status_of_fd(file);
        S_ISREG(status.st_mode) && (status.st_mode & 077) != 0 && fchmod(file.get(), 0600) != 0) {
        throw errno_error(fmt::format("Cannot keep others from reading the heap dump in {}", name),
                          "Give file= a new file, or one that the JVM's user owns.");
    }
}

/// Sets `name` to the file's. A link in its place is replaced, and never followed.
Fd create_profile_file(const Options& options, pid_t jvm, std::string& name) {
    // A heap dump has every secret of the program.
    const mode_t mode = options.heap_dump ? 0600 : 0666;
    name = options.file;
    if (const std::optional<uint32_t> number = descriptor_named(name)) {
        return Fd{open(proc_path(jvm, fmt::format("fd/{}", *number)).c_str(), output_flags | O_APPEND)};
    }
    if (struct stat status{};
        lstat(name.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))) {
        return Fd{open(name.c_str(), output_flags | O_NOFOLLOW)};
    }
    if (options.force) {
        // A file that cannot be removed, such as one that is mounted into a container, may yet be writable.
        const bool stays = unlink(name.c_str()) != 0 && errno != ENOENT;
        Fd file{open(name.c_str(), output_flags | O_NOFOLLOW | O_CREAT, mode)};
        if (file && options.heap_dump) {
            if (!stays && status_of_fd(file).st_uid != geteuid()) {
                throw Error{fmt::format("Another user has just made {}, which is for the heap dump", name),
                            "Give file= a folder that only the JVM's user can write."};
            }
            make_private(file, name);
        }
        if (file && stays && ftruncate(file.get(), 0) != 0) {
            throw errno_error(fmt::format("Cannot write to {}", name));
        }
        return file;
    }
    for (int attempt = 1;; name = spare_file_name(options, jvm, attempt++)) {
        if (Fd file{open(name.c_str(), output_flags | O_CREAT | O_EXCL, mode)}; file || errno != EEXIST) {
            return file;
        }
    }
}

}  // namespace

std::optional<uint32_t> descriptor_named(std::string_view path) {
    if (path == "/dev/stdout" || path == "/dev/stderr") {
        return path == "/dev/stdout" ? 1 : 2;
    }
    for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
        if (path.starts_with(folder)) {
            return parse_integer<uint32_t>(path.substr(folder.size()));
        }
    }
    return std::nullopt;
}

Destination::Destination(const Options& options, pid_t jvm) : is_socket_{options.net.has_value()} {
    if (is_socket_) {
        name_ = fmt::format("{}:{}", options.net->host, options.net->port);
        fd_ = connect_to_listener(*options.net, name_);
    } else if (fd_ = create_profile_file(options, jvm, name_); !fd_) {
        throw errno_error(fmt::format("Cannot create {}", name_),
                          "Give file= a place that the JVM may write.");
    }
}

void Destination::write(std::string_view bytes) {
    constexpr size_t buffer_size = 256 << 10;
    buffer_ += bytes;
    if (buffer_.size() >= buffer_size) {
        flush();
    }
}

void Destination::flush() {
    const std::string bytes = std::exchange(buffer_, {});
    for (std::string_view rest = bytes; !rest.empty();) {
        const ssize_t size = TEMP_FAILURE_RETRY(::write(fd_.get(), rest.data(), rest.size()));
        if (size < 0 && (errno != EAGAIN || !becomes_writable(fd_))) {
            throw errno_error(fmt::format("Cannot write to {}", name_));
        }
        rest.remove_prefix(std::max<ssize_t>(size, 0));
    }
}

void Destination::deliver() {
    flush();
    auto deadline = monotonic_now() + longest_stall;
    for (int unconfirmed = INT_MAX; is_socket_; std::this_thread::sleep_for(std::chrono::milliseconds{2})) {
        const int before = unconfirmed;
        if (has_socket_error(fd_) || ioctl(fd_.get(), SIOCOUTQ, &unconfirmed) != 0) {
            throw errno_error(fmt::format("Cannot write to {}", name_));
        }
        if (unconfirmed == 0) {
            return discard_commands();
        }
        if (unconfirmed < before) {
            deadline = monotonic_now() + longest_stall;
        } else if (monotonic_now() > deadline) {
            throw Error{fmt::format("Cannot write to {}: It has stopped reading", name_)};
        }
    }
}

/// HPROF took commands from its listener. Closing a socket with unread input would reset the connection.
void Destination::discard_commands() const {
    std::array<char, 65536> commands;
    recv(fd_.get(), commands.data(), commands.size(), MSG_DONTWAIT);
}

}  // namespace perf_java::hprof

#include "record/background.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "attach/find/jvm.h"
#include "attach/load/attach_socket.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::string private_state_folder() {
    std::string folder = fmt::format("/tmp/perf-java-{}", geteuid());
    mkdir(folder.c_str(), 0700);
    struct stat status{};
    if (lstat(folder.c_str(), &status) != 0) {
        throw Error{fmt::format("Cannot make {}, where background recordings live", folder),
                    "Make /tmp writable, or use `perf-java record`."};
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
        throw Error{fmt::format("{} is not a folder that belongs to you alone", folder), "Remove it."};
    }
    return folder;
}

/// Each message is one packet, so neither side can be held up by half of one.
void send_packet(const Fd& socket, std::string_view text) {
    send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

/// Empty if the other side has gone, or says nothing in time.
std::string receive_packet(const Fd& socket, std::chrono::nanoseconds timeout) {
    std::array<char, 8192> text{};
    const ssize_t size =
        wait_readable(socket.get(), timeout) ? recv(socket.get(), text.data(), text.size(), 0) : 0;
    return {text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

BackgroundRecording::BackgroundRecording(pid_t pid) : pid_{pid} {
    // Containers can share a /tmp, and each counts its own pids.
    struct stat pids{};
    stat("/proc/self/ns/pid", &pids);
    stem_ = fmt::format("{}/{}-{}", private_state_folder(), pid, pids.st_ino);
}

BackgroundRecording BackgroundRecording::of(const std::string& jvm) {
    if (const auto pid = parse_integer<pid_t>(jvm)) {
        BackgroundRecording recording{*pid};
        if (access(recording.log_path().c_str(), F_OK) == 0 || access(("/proc/" + jvm).c_str(), F_OK) != 0) {
            return recording;
        }
    }
    return BackgroundRecording{find_jvm(jvm).pid};
}

bool BackgroundRecording::has_saved_profile() const {
    return access(profile_path().c_str(), F_OK) == 0;
}

std::optional<std::string> BackgroundRecording::ask(std::string_view request) const {
    const Fd socket = unix_socket(socket_path(), connect, SOCK_SEQPACKET);
    if (!socket) {
        return std::nullopt;
    }
    send_packet(socket, request);
    // A dump of live objects waits for a full collection.
    if (!wait_readable(socket.get(), std::chrono::minutes{6})) {
        throw Error{fmt::format("The recorder of JVM {} does not answer", pid_),
                    "If it has been stopped by a signal, continue it with SIGCONT."};
    }
    const std::string answer = receive_packet(socket, {});
    if (answer.starts_with('-')) {
        const size_t cause_end = answer.find('\0');
        throw Error{answer.substr(1, cause_end - 1), answer.substr(cause_end + 1)};
    }
    return answer.size() <= 1 ? std::nullopt : std::optional{answer.substr(1)};
}

void BackgroundRecording::throw_absent() const {
    const auto log = try_read_file(log_path());
    if (!log) {
        throw Error{fmt::format("You have no background recording of JVM {}", pid_),
                    fmt::format("`perf-java start {}` begins one. Each user sees only their own.", pid_)};
    }
    if (access(dump_path().c_str(), F_OK) == 0) {
        throw Error{
            fmt::format("The recorder of JVM {} ended without saving what came after its last dump", pid_),
            fmt::format("`perf-java report {}` reads that dump.", dump_path())};
    }
    throw Error{fmt::format("The recorder of JVM {} ended without saving a profile{}", pid_,
                            log->empty() ? "" : ". Its messages are in " + log_path()),
                fmt::format("`perf-java start {}` begins a new recording.", pid_)};
}

void BackgroundRecording::remove_files() const {
    for (const std::string& path : {profile_path(), dump_path(), socket_path(), log_path()}) {
        unlink(path.c_str());
    }
}

RequestListener::RequestListener(std::string path) : path_{std::move(path)} {
    unlink(path_.c_str());
    socket_ = unix_socket(path_, bind, SOCK_SEQPACKET);
    if (!socket_ || listen(socket_.get(), SOMAXCONN) != 0) {
        throw errno_error("Cannot listen on " + path_);
    }
}

RequestListener::~RequestListener() {
    unlink(path_.c_str());
}

std::optional<RequestListener::Request> RequestListener::next(std::chrono::nanoseconds timeout) {
    if (!wait_readable(socket_.get(), timeout)) {
        return std::nullopt;
    }
    Fd connection{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    std::string word = connection ? receive_packet(connection, std::chrono::seconds{2}) : "";
    return Request{std::move(connection), std::move(word)};
}

void RequestListener::Request::answer_with(const std::function<std::string()>& work) const {
    try {
        send_packet(connection, "+" + work());
    } catch (const Error& error) {
        send_packet(connection, fmt::format("-{}{}{}", error.what(), '\0', error.fix()));
    }
}

}  // namespace perf_java

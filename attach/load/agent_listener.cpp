#include "attach/load/agent_listener.h"

#include <fmt/core.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "attach/load/burden.h"
#include "attach/load/deliver_agent.h"
#include "os/error.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

bool descends_from_this_process(pid_t pid) {
    while (pid > 1 && pid != getpid()) {
        pid = read_process_status(pid).value_or(ProcessStatus{}).parent;
    }
    return pid == getpid();
}

/// The JVM splits JAVA_TOOL_OPTIONS at spaces, except inside either kind of quotes. It has no escapes.
std::string tool_option_word(std::string_view option) {
    if (option.find_first_of(" \t\n'\"") == std::string_view::npos) {
        return std::string{option};
    }
    std::string word = "\"";
    for (const char letter : option) {
        word += letter == '"' ? std::string{"\"'\"'\""} : std::string{letter};
    }
    return word + '"';
}

}  // namespace

Fd StartingJvm::connection_for_jvmti() {
    if (const std::optional<Jvm> jvm = describe_jvm(pid)) {
        note_lasting_cost(*jvm);
    }
    return std::move(connection);
}

AgentListener::AgentListener()
    : agent_{agent_for_starting_jvms()},
      socket_{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)} {
    uint64_t random = 0;
    if (!socket_ || getrandom(&random, sizeof random, 0) < 0) {
        throw errno_error("Cannot make a socket for the agent");
    }
    path_ = fmt::format("/tmp/.perf-java-{:016x}.sock", random);
    sockaddr_un address{.sun_family = AF_UNIX};
    path_.copy(address.sun_path, sizeof address.sun_path - 1);
    // The command may start its JVMs as other users.
    const mode_t old_mask = umask(0111);
    const int bound = bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
    umask(old_mask);
    if (bound != 0 || listen(socket_.get(), SOMAXCONN) != 0) {
        throw errno_error(fmt::format("Cannot listen on {}", path_));
    }
}

AgentListener::~AgentListener() {
    unlink(path_.c_str());
}

std::string AgentListener::tool_option() const {
    return tool_option_word(fmt::format("-agentpath:{}=connect={}", agent_, path_));
}

std::optional<StartingJvm> AgentListener::accept(std::chrono::nanoseconds timeout) {
    while (wait_readable(socket_.get(), timeout)) {
        Fd connection{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
        ucred peer{};
        socklen_t size = sizeof peer;
        if (!connection || getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
            break;
        }
        if (peer.uid == geteuid() || descends_from_this_process(peer.pid)) {
            return StartingJvm{peer.pid, std::move(connection)};
        }
        timeout = {};
    }
    return std::nullopt;
}

}  // namespace perf_java

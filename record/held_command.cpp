#include "record/held_command.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <thread>

#include "os/child.h"
#include "os/error.h"
#include "os/own_memory.h"
#include "os/stop_request.h"

namespace perf_java {

HeldCommand::HeldCommand(const std::vector<std::string>& command, const std::string& java_tool_options)
    : program_{command.front()} {
    std::vector<std::string> changes;
    if (!java_tool_options.empty()) {
        const char* earlier = std::getenv("JAVA_TOOL_OPTIONS");
        changes.push_back("JAVA_TOOL_OPTIONS=" + (earlier != nullptr ? earlier + std::string{" "} : "") +
                          java_tool_options);
    }
    const std::vector<std::string> variables = changed_environment(changes);
    const std::vector<char*> arguments = c_strings(command);
    const std::vector<char*> environment = c_strings(variables);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw errno_error("Cannot run " + program_);
    }
    gate_ = Fd{ends[0]};
    const Fd childs_gate{ends[1]};
    pid_ = fork();
    if (pid_ == 0) {
        gate_.close();
        if (char go = 0; TEMP_FAILURE_RETRY(read(childs_gate.get(), &go, 1)) == 1) {
            execvpe(arguments[0], arguments.data(), environment.data());
            send(childs_gate.get(), &errno, sizeof(errno), MSG_NOSIGNAL);
        }
        _exit(127);
    }
    if (pid_ < 0) {
        throw errno_error("Cannot run " + program_);
    }
    be_killed_first();
}

HeldCommand::~HeldCommand() {
    if (gate_) {
        shutdown(gate_.get(), SHUT_RDWR);
        reap(true);
    }
}

void HeldCommand::release() {
    const Fd gate = std::move(gate_);
    send(gate.get(), "!", 1, MSG_NOSIGNAL);
    if (int exec_errno = 0; TEMP_FAILURE_RETRY(read(gate.get(), &exec_errno, sizeof(exec_errno))) > 0) {
        reap(true);
        errno = exec_errno;
        throw errno_error("Cannot run " + program_);
    }
}

std::optional<int> HeldCommand::reap(bool blocks) {
    const std::scoped_lock lock{status_mutex_};
    if (int status = 0; !status_ && TEMP_FAILURE_RETRY(waitpid(pid_, &status, blocks ? 0 : WNOHANG)) != 0) {
        status_ = shell_status(status);
    }
    return status_;
}

void HeldCommand::pass_on_stop_request() {
    const unsigned requests = direct_stop_requests();
    if (std::exchange(requests_passed_on_, requests) != requests && !has_ended()) {
        kill(pid_, stop_request());
    }
}

int HeldCommand::wait() {
    while (!has_ended()) {
        pass_on_stop_request();
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return reap(false).value_or(0);
}

}  // namespace perf_java

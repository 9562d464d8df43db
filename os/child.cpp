#include "os/child.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <thread>

#include "os/clock.h"
#include "os/error.h"
#include "os/regular_file.h"

namespace perf_java {
namespace {

/// Runs between vfork and exec, so it allocates nothing. `spare` has room for one number per descriptor.
bool prepare_child(const ChildOptions& options, pid_t parent, std::span<int> spare) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
        return false;
    }
    // Moved out of the way first, since one pair's target may be another's source.
    constexpr int above_all_targets = 64;
    for (size_t i = 0; i < options.fds.size(); ++i) {
        spare[i] = fcntl(options.fds[i].second, F_DUPFD_CLOEXEC, above_all_targets);
    }
    for (size_t i = 0; i < options.fds.size(); ++i) {
        if (dup2(spare[i], options.fds[i].first) < 0) {
            return false;
        }
    }
    return (!options.own_process_group || setpgid(0, 0) == 0) &&
           (options.folder.empty() || chdir(options.folder.c_str()) == 0);
}

}  // namespace

std::vector<std::string> changed_environment(const std::vector<std::string>& changes) {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        variables.emplace_back(*variable);
    }
    for (const std::string& change : changes) {
        const std::string prefix = change.substr(0, change.find('=')) + '=';
        std::erase_if(variables, [&](const std::string& variable) { return variable.starts_with(prefix); });
        if (change.starts_with(prefix)) {
            variables.push_back(change);
        }
    }
    return variables;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(),
                           [](const std::string& text) { return const_cast<char*>(text.c_str()); });
    return pointers;
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

Child::Child(const std::vector<std::string>& command, const ChildOptions& options) {
    const std::vector<std::string> variables = changed_environment(options.environment);
    const std::vector<char*> arguments = c_strings(command);
    const std::vector<char*> environment = c_strings(variables);
    std::vector<int> spare(options.fds.size());
    const pid_t parent = getpid();
    volatile int exec_errno = 0;  // vfork shares it with the child
    pid_ = vfork();               // NOLINT(bugprone-unsafe-functions): posix_spawn cannot set a death signal
    if (pid_ == 0) {
        if (prepare_child(options, parent, spare)) {
            execvpe(arguments[0], arguments.data(), environment.data());
        }
        exec_errno = errno;
        _exit(127);
    }
    if (pid_ > 0 && exec_errno != 0) {
        wait();
        errno = exec_errno;
    }
    if (pid_ < 0 || exec_errno != 0) {
        throw errno_error(fmt::format("Cannot run {}", command[0]));
    }
}

Child::~Child() {
    signal(SIGKILL);
    wait();
}

void Child::signal(int number) const {
    if (!status_) {
        kill(pid_, number);
    }
}

std::optional<int> Child::reap(int flags) {
    int status = 0;
    if (!status_ && TEMP_FAILURE_RETRY(waitpid(pid_, &status, flags)) != 0) {
        status_ = shell_status(status);
    }
    return status_;
}

int Child::wait() {
    return *reap(0);
}

std::optional<int> Child::wait_for(std::chrono::nanoseconds timeout) {
    const auto start = monotonic_now();
    while (!reap(WNOHANG) && monotonic_now() - start < timeout) {
        using namespace std::chrono_literals;
        std::this_thread::sleep_for(
            std::clamp<std::chrono::nanoseconds>((monotonic_now() - start) / 50, 50us, 10ms));
    }
    return status_;
}

Finished run_program(const std::vector<std::string>& command, std::string_view input, ChildOptions options,
                     std::chrono::nanoseconds timeout) {
    const Fd in = memory_file(input);
    const Fd out = memory_file();
    const Fd err = memory_file();
    options.fds.insert(options.fds.begin(), {{0, in.get()}, {1, out.get()}, {2, err.get()}});
    Child child{command, options};
    const std::optional<int> status = child.wait_for(timeout);
    if (!status) {
        throw Error{fmt::format("{} did not end within {:g} s", command[0], in_seconds(timeout)),
                    memory_file_content(err)};
    }
    return {*status, memory_file_content(out), memory_file_content(err)};
}

Fd memory_file(std::string_view content) {
    Fd file{memfd_create("perf-java", MFD_CLOEXEC)};
    if (!file) {
        throw errno_error("Cannot make a file in memory");
    }
    write_all(file.get(), content, "a file in memory");
    lseek(file.get(), 0, SEEK_SET);
    // Several processes may share it as their output.
    fcntl(file.get(), F_SETFL, O_APPEND);
    return file;
}

std::string memory_file_content(const Fd& file) {
    return read_file(path_of_fd(file.get()));
}

std::string own_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace perf_java

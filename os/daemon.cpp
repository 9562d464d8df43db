#include "os/daemon.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "os/child.h"
#include "os/error.h"

namespace perf_java {

int run_as_daemon(const std::function<void(const Detach&)>& body) {
    Pipe ready = make_pipe();
    const pid_t caller = getpid();
    const pid_t pid = fork();
    if (pid < 0) {
        throw errno_error("Cannot start a background process");
    }
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != caller) {
            _exit(1);
        }
        setsid();
        std::signal(SIGPIPE, SIG_IGN);
        // A pipe of the caller's that stayed open here would keep its reader waiting.
        const int ready_fd = ready.write_end.get();
        ready.read_end.close();
        close_range(STDERR_FILENO + 1, ready_fd - 1, 0);
        close_range(ready_fd + 1, ~0U, 0);
        const auto detach = [&](const Fd& log) {
            const Fd nothing = open_file("/dev/null", O_RDWR);
            if (chdir("/") != 0 || dup2(nothing.get(), STDIN_FILENO) < 0 ||
                dup2(nothing.get(), STDOUT_FILENO) < 0 || dup2(log.get(), STDERR_FILENO) < 0) {
                throw errno_error("Cannot go into the background");
            }
            prctl(PR_SET_PDEATHSIG, 0);
            write_all(ready_fd, "!", "the command that started this one");
        };
        _exit(report_errors([&] {
            body(detach);
            return 0;
        }));
    }
    ready.write_end.close();
    std::array<char, 1> sign{};
    if (read_some(ready.read_end.get(), sign, "the background process") == 1) {
        return 0;
    }
    int status = 0;
    waitpid(pid, &status, 0);
    return shell_status(status);
}

}  // namespace perf_java

#include "os/daemon.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "os/child.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java {

// close_range needs Linux 5.9 and a seccomp profile that knows it.
void close_inherited_descriptors(int first, int kept) {
    for (const std::string& name : folder_entries("/proc/self/fd")) {
        if (const int fd = parse_integer<int>(name).value_or(0); fd >= first && fd != kept) {
            close(fd);
        }
    }
    if (kept < first) {
        // This reaches them in a process that has no /proc.
        close_range(first, ~0U, 0);
    }
}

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
        const int ready_fd = ready.write_end.get();
        ready.read_end.close();
        close_inherited_descriptors(STDERR_FILENO + 1, ready_fd);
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

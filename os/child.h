#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "os/fd.h"

namespace perf_java {

struct ChildOptions {
    /// Pairs of (descriptor in the child, descriptor here). Stdin, stdout and stderr are otherwise shared.
    std::vector<std::pair<int, int>> fds;
    /// "NAME=VALUE" sets a variable, and "NAME" removes it.
    std::vector<std::string> environment;
    std::string folder;
    /// Keeps the terminal's Ctrl-C from the child.
    bool own_process_group = false;
};

/// A running program, found on PATH and started without a shell. It is killed when this object ends, or the
/// thread that started it.
class Child {
public:
    /// Throws if the program cannot be run.
    explicit Child(const std::vector<std::string>& command, const ChildOptions& options = {});
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    pid_t pid() const { return pid_; }
    /// Does nothing once the child has been waited for, so it cannot hit a reused pid.
    void signal(int number) const;
    /// The exit status as a shell gives it: 128 + N after signal N.
    int wait();
    std::optional<int> wait_for(std::chrono::nanoseconds timeout);

private:
    std::optional<int> reap(int flags);

    pid_t pid_ = -1;
    std::optional<int> status_;
};

struct Finished {
    int status;
    std::string out;
    std::string err;
};

/// Runs a program to its end on `input`, and gives what it printed. Kills it and throws after `timeout`.
Finished run_program(const std::vector<std::string>& command, std::string_view input = {},
                     ChildOptions options = {}, std::chrono::nanoseconds timeout = std::chrono::minutes{2});

/// A file in memory, for a child's input or output.
Fd memory_file(std::string_view content = {});
std::string memory_file_content(const Fd& file);

/// This program's variables, changed as ChildOptions::environment says.
std::vector<std::string> changed_environment(const std::vector<std::string>& changes);
/// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);
/// What waitpid reports, as a shell gives it.
int shell_status(int wait_status);

/// The folder of this program's executable.
std::string own_folder();

}  // namespace perf_java

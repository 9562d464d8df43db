#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/child.h"
#include "tests/support/jdk.h"
#include "tests/support/pid_files.h"

namespace perf_java::test {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);

/// Polls `condition`. False if it is still false after `timeout`.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds timeout = std::chrono::seconds{90});

double cpu_seconds_of(pid_t pid);
/// Returns once the process has used this much more processor time, however busy the machine is.
void let_run(pid_t pid, double cpu_seconds);

/// Runs the built perf-java to its end.
Finished run_perf_java(const Words& arguments, std::string_view input = {}, const ChildOptions& options = {});

/// A program in the background, whose stdout and stderr are kept together. It and its files in /tmp go
/// with this object.
class Background {
public:
    explicit Background(const Words& command, ChildOptions options = {});

    pid_t pid() const { return child_.pid(); }
    std::string pid_text() const { return std::to_string(pid()); }
    Child& child() { return child_; }
    bool is_alive() { return !child_.wait_for({}); }

    std::string output() const { return memory_file_content(output_); }
    /// Throws, with the output, if the program ends or a long time passes first.
    void wait_for_output(std::string_view text);
    /// Writes to its stdin.
    void type(std::string_view text) const { write_all(input_.write_end.get(), text, "a child's input"); }

private:
    ChildOptions connected(ChildOptions options) const;

    Pipe input_ = make_pipe();
    Fd output_ = memory_file();
    std::optional<PidFiles> files_;
    Child child_;
};

/// `java -cp WORKLOADS ARGUMENTS...`
Words java_command(const Jdk& jdk, const Words& arguments);

/// A program of tests/workloads that has printed "ready".
class Workload : public Background {
public:
    /// `arguments` are the JVM's flags, the main class and its arguments. `wrapper` must exec the JVM.
    Workload(const Jdk& jdk, const Words& arguments, const Words& wrapper = {});

    std::string map_path() const { return "/tmp/perf-" + pid_text() + ".map"; }
};

/// A wrapper that runs its command as a user who has no name and no rights. Needs root.
Words as_user(int uid, int gid);

}  // namespace perf_java::test

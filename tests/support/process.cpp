#include "tests/support/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>
#include <thread>

#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "tests/support/places.h"

namespace perf_java::test {

Words operator+(Words left, const Words& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout) {
    const auto deadline = monotonic_now() + timeout;
    while (!condition()) {
        if (monotonic_now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return true;
}

double cpu_seconds_of(pid_t pid) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        throw Error{fmt::format("Process {} has gone", pid)};
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void let_run(pid_t pid, double cpu_seconds) {
    const double goal = cpu_seconds_of(pid) + cpu_seconds;
    if (!eventually([&] { return cpu_seconds_of(pid) >= goal; }, std::chrono::seconds{200})) {
        throw Error{fmt::format("Process {} does not run", pid)};
    }
}

Finished run_perf_java(const Words& arguments, std::string_view input, const ChildOptions& options) {
    return run_program(Words{built("perf-java")} + arguments, input, options);
}

Background::Background(const Words& command, ChildOptions options)
    : child_{command, connected(std::move(options))} {
    files_.emplace(pid());
}

ChildOptions Background::connected(ChildOptions options) const {
    options.fds.insert(options.fds.begin(),
                       {{0, input_.read_end.get()}, {1, output_.get()}, {2, output_.get()}});
    return options;
}

void Background::wait_for_output(std::string_view text) {
    eventually([&] { return !is_alive() || contains(output(), text); });
    if (!contains(output(), text)) {
        throw Error{fmt::format("Process {} never printed '{}'. It printed:\n{}", pid(), text, output())};
    }
}

Words java_command(const Jdk& jdk, const Words& arguments) {
    return Words{jdk.tool("java"), "-cp", workload_classes()} + arguments;
}

Workload::Workload(const Jdk& jdk, const Words& arguments, const Words& wrapper)
    : Background{wrapper + java_command(jdk, arguments)} {
    wait_for_output("ready");
}

Words as_user(int uid, int gid) {
    return {"setpriv", fmt::format("--reuid={}", uid), fmt::format("--regid={}", gid), "--clear-groups",
            "--pdeathsig=KILL"};
}

}  // namespace perf_java::test

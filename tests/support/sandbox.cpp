#include "tests/support/sandbox.h"

#include <fmt/core.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::test {

OpenCopy::OpenCopy() {
    const Finished copied = run_program(
        {"sh", "-ec",
         R"(cd "$1"; cp perf-java perf-java-* libperfmap.so jmaps create-java-perf-map.sh "$3"; cd "$2"
            cp Waiting*.class Restless*.class ManyMethods*.class Copier.class Requests.class Split*.class Locks*.class Hoard*.class "$3"
            chmod -R a+rX "$3")",
         "sh", built(""), workload_classes(), path()});
    if (copied.status != 0) {
        throw Error{copied.err};
    }
}

Words OpenCopy::java(const Jdk& jdk, const Words& arguments) const {
    return Words{jdk.tool("java"), "-cp", path(), "-Xbatch", "-XX:+UseSerialGC", "-Xmx64m"} + arguments;
}

Words unshared(const Words& flags, const std::string& setup) {
    return Words{"unshare", "--fork", "--kill-child"} + flags +
           Words{"sh", "-ec", setup + "\nexec \"$@\"", "sh"};
}

std::string own_tmp(const std::string& mount_options) {
    return fmt::format("mount -t tmpfs -o mode=1777,{} tmpfs /tmp\n", mount_options);
}

pid_t innermost_process(pid_t pid) {
    const auto child = parse_integer<pid_t>(trim(run_program({"pgrep", "-P", std::to_string(pid)}).out));
    return child ? innermost_process(*child) : pid;
}

// With SIGCHLD ignored, the first process leaves no orphan a zombie.
Sandbox::Sandbox()
    : init_{unshared({"--pid", "--mount-proc"}, own_tmp() + "echo ready") +
            Words{"env", "--ignore-signal=CHLD", "sleep", "infinity"}} {
    init_.wait_for_output("ready");
    init_pid_ = innermost_process(init_.pid());
}

Words Sandbox::enter() const {
    return {"nsenter", "--target", std::to_string(init_pid_), "--pid", "--mount"};
}

std::string Sandbox::path_of(const std::string& path) const {
    return fmt::format("/proc/{}/root{}", init_pid_, path);
}

std::string Sandbox::pid_inside(pid_t wrapper) const {
    const auto pids_of = [](pid_t pid) {
        const std::string status = read_file(fmt::format("/proc/{}/status", pid));
        const size_t start = status.find("NSpid:");
        const std::string line = status.substr(start, status.find('\n', start) - start);
        const std::vector<std::string_view> pids = split(line, "\t");
        return Words{pids.begin(), pids.end()};
    };
    return pids_of(innermost_process(wrapper)).at(pids_of(init_pid_).size() - 1);
}

}  // namespace perf_java::test

#include "os/process_rights.h"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::string tracing_right_fix() {
    return geteuid() == 0 ? "Run it with CAP_SYS_PTRACE: docker run --cap-add SYS_PTRACE"
                          : run_as_root_hint();
}

/// The kernel gives the files in /proc/PID of such a process to root.
bool is_undumpable(const ProcessStatus& process) {
    struct stat status{};
    return stat(proc_path(process.pid, "status").c_str(), &status) == 0 && status.st_uid != process.uid;
}

}  // namespace

std::optional<int> kernel_setting(const std::string& name) {
    return parse_integer<int>(trim(try_read_file("/proc/sys/kernel/" + name).value_or("")));
}

bool has_capability(int capability) {
    return (read_process_status(getpid()).value_or(ProcessStatus{}).capabilities >> capability & 1) != 0;
}

std::optional<Error> inspection_obstacle(const ProcessStatus& process) {
    if (access(proc_path(process.pid, "root").c_str(), F_OK) == 0 || errno != EACCES) {
        return std::nullopt;
    }
    const uint64_t own_capabilities = read_process_status(getpid()).value_or(ProcessStatus{}).capabilities;
    if (has_capability(CAP_SYS_PTRACE)) {
        return Error{"a security module or a user namespace keeps it from you",
                     "Run it on the host, and outside any AppArmor or SELinux profile."};
    }
    const char* cause = process.uid != geteuid()   ? "it belongs to another user"
                        : process.gid != getegid() ? "it runs in another group than you do"
                        : (process.capabilities & ~own_capabilities) != 0
                            ? "it has capabilities that you lack"
                        : is_undumpable(process)
                            ? "it is not dumpable, as after a change of user or prctl(PR_SET_DUMPABLE, 0)"
                            : "the kernel keeps it from you";
    return Error{cause, tracing_right_fix()};
}

std::optional<Error> yama_obstacle() {
    const int scope = kernel_setting("yama/ptrace_scope").value_or(0);
    const std::string cause = fmt::format("kernel.yama.ptrace_scope is {}", scope);
    if (scope >= 3) {
        return Error{cause, "Reboot with kernel.yama.ptrace_scope below 3."};
    }
    if (scope == 0 || has_capability(CAP_SYS_PTRACE)) {
        return std::nullopt;
    }
    return Error{cause, geteuid() == 0 ? tracing_right_fix()
                                       : "Run as root, or: sudo sysctl kernel.yama.ptrace_scope=0"};
}

std::optional<Error> seccomp_obstacle(std::string_view call, std::string_view capability) {
    if (prctl(PR_GET_SECCOMP) == 0) {
        return std::nullopt;
    }
    return Error{fmt::format("a seccomp filter forbids {} here, whoever the user is", call),
                 fmt::format("Run perf-java on the host, or have the filter let that call pass: docker run "
                             "--cap-add {}, or SystemCallFilter under systemd.",
                             capability)};
}

std::string run_as_root_hint() {
    std::vector<std::string> words = read_proc_strings(getpid(), "cmdline");
    words.resize(std::max<size_t>(words.size(), 1));
    // sudo has a PATH of its own.
    words[0] = link_target("/proc/self/exe");
    // A command's arguments may hold secrets, and errors end up in logs.
    if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end()) {
        words.erase(dashes + 1, words.end());
        words.emplace_back("COMMAND...");
    }
    std::ranges::transform(words, words.begin(), shell_word);
    return "Run it as root: sudo " + join(words, " ");
}

}  // namespace perf_java

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "attach/attach.h"
#include "cli/command.h"
#include "cli/recorder/perf_process.h"
#include "hotspot/code_listing.h"
#include "os/child.h"
#include "os/process_status.h"
#include "os/text.h"
#include "unwind/registers.h"

namespace perf_java {
namespace {

/// Prints one line for each check. A note limits a profile, and a problem stops it.
class Findings {
public:
    void ok(std::string_view text) const { print("ok", text, {}); }
    void note(std::string_view text, std::string_view fix) const { print("note", text, fix); }
    void problem(std::string_view text, std::string_view fix) {
        print("problem", text, fix);
        has_problem_ = true;
    }
    bool has_problem() const { return has_problem_; }

private:
    static void print(std::string_view level, std::string_view text, std::string_view fix) {
        fmt::print("{:<9}{}\n", level, printable(text));
        if (!fix.empty()) {
            fmt::print("{:<9}fix: {}\n", "", printable(fix));
        }
    }

    bool has_problem_ = false;
};

std::optional<int> kernel_setting(const std::string& name) {
    return parse_integer<int>(trim(try_read_file("/proc/sys/kernel/" + name).value_or("")));
}

/// Opens a counter, switched off, and closes it. Asking the kernel covers capabilities and seccomp too.
bool may_count(pid_t pid, uint32_t type, bool with_kernel) {
    perf_event_attr event{.type = type, .size = sizeof event};
    static_assert(PERF_COUNT_HW_CPU_CYCLES == 0 && PERF_COUNT_SW_CPU_CLOCK == 0);
    event.disabled = 1;
    event.exclude_hv = 1;
    event.exclude_kernel = with_kernel ? 0 : 1;
    return static_cast<bool>(Fd{static_cast<int>(syscall(SYS_perf_event_open, &event, pid, -1, -1, 0))});
}

void check_perf(Findings& findings) {
    const std::string perf = perf_program();
    const std::string fix =
        "Install perf (Debian: sudo apt install linux-perf; Ubuntu: sudo apt install "
        "linux-tools-$(uname -r)), or set PERF to its path.";
    try {
        const Finished run = run_program({perf, "--version"}, {}, {}, default_attach_timeout);
        if (run.status == 0 && run.out.starts_with("perf version")) {
            findings.ok(trim(run.out));
        } else {
            findings.problem(fmt::format("`{} --version` does not answer as perf does", perf), fix);
        }
    } catch (const Error& error) {
        findings.problem(error.what(), fix);
    }
}

void check_perf_events(Findings& findings) {
    const std::optional<int> level = kernel_setting("perf_event_paranoid");
    const std::string paranoid = "perf_event_paranoid is " + (level ? std::to_string(*level) : "missing");
    if (!may_count(0, PERF_TYPE_SOFTWARE, false)) {
        findings.problem(
            paranoid + ", and the kernel refuses perf events",
            !level ? "Boot a kernel that has CONFIG_PERF_EVENTS."
            : *level > 2 && geteuid() != 0
                ? "sudo sysctl kernel.perf_event_paranoid=2"
                : "Let the container call perf_event_open: docker run --cap-add PERFMON (or SYS_ADMIN).");
        return;
    }
    if (may_count(0, PERF_TYPE_SOFTWARE, true)) {
        findings.ok(paranoid + ": you may sample user and kernel code");
    } else {
        findings.note(paranoid + ": you may sample your own JVMs, without kernel frames or off-CPU time",
                      "sudo sysctl kernel.perf_event_paranoid=1");
    }
    if (may_count(0, PERF_TYPE_HARDWARE, false)) {
        findings.ok("Hardware counters are there");
    } else {
        findings.note("There are no hardware counters, so cpu-clock works but cycles and cache-misses do not",
                      "In a virtual machine, turn on its virtual PMU.");
    }
}

void check_kernel_symbols(const Findings& findings) {
    const std::string setting =
        fmt::format("kptr_restrict is {}", kernel_setting("kptr_restrict").value_or(0));
    // The first symbols are per-CPU offsets, a few of which really are zero.
    std::string start(1 << 16, '\0');
    const Fd symbols{open("/proc/kallsyms", O_RDONLY | O_CLOEXEC)};
    start.resize(std::max<ssize_t>(read(symbols.get(), start.data(), start.size()), 0));
    bool shows_addresses = false;
    for (const std::string_view line : split(start, "\n")) {
        shows_addresses |= parse_integer<uint64_t>(line.substr(0, line.find(' ')), 16).value_or(0) != 0;
    }
    if (shows_addresses) {
        findings.ok(setting + ": kernel frames get names");
    } else {
        findings.note(setting + ", and kernel addresses are hidden from you, so kernel frames get no names",
                      geteuid() == 0 ? "sysctl kernel.kptr_restrict=1, and in a container add CAP_SYSLOG."
                                     : "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
    }
}

std::string ptrace_fix() {
    const int scope = kernel_setting("yama/ptrace_scope").value_or(0);
    return scope >= 3       ? "Reboot with kernel.yama.ptrace_scope below 3."
           : geteuid() == 0 ? "Run with CAP_SYS_PTRACE: docker run --cap-add SYS_PTRACE"
           : scope > 0      ? "Run as root, or: sudo sysctl kernel.yama.ptrace_scope=0"
                            : run_as_root_hint();
}

void check_ptrace(const Findings& findings) {
    constexpr int cap_sys_ptrace = 19;
    const int scope = kernel_setting("yama/ptrace_scope").value_or(0);
    const bool is_capable = (read_process_status(getpid())->capabilities >> cap_sys_ptrace & 1) != 0;
    const std::string setting = fmt::format("ptrace_scope is {}", scope);
    if (scope >= 3 || (scope > 0 && !is_capable)) {
        findings.note(setting + ": you may not read a running JVM's memory, which full stacks need",
                      ptrace_fix());
    } else {
        findings.ok(setting + (is_capable ? ": you may read any JVM's memory"
                                          : ": you may read your own JVMs' memory"));
    }
}

void check_installation(Findings& findings) {
    try {
        findings.ok("The agent is " + agent_path());
    } catch (const Error& error) {
        findings.problem(error.what(), error.fix());
    }
}

/// Returns whether the JVM can be read from outside.
bool check_memory(const Findings& findings, const Jvm& jvm) {
    try {
        const bool has_symbols = hotspot::list_code(jvm.pid, jvm.root, "").has_stub_names;
        findings.ok("Its memory can be read, so maps and stacks need no agent");
        if (has_symbols) {
            findings.ok("libjvm has symbols");
        } else {
            findings.note(
                "libjvm has no symbol table, so the JVM's own frames lack names unless it has a debug file",
                fmt::format("Install the JDK's debug symbols (Debian: sudo apt install openjdk-{}-dbg).",
                            jvm.version));
        }
        return true;
    } catch (const Error& error) {
        findings.note(error.what(), error.fix().empty() ? ptrace_fix() : error.fix());
        return false;
    }
}

void check_jvm_flags(const Findings& findings, const Jvm& jvm, bool has_full_stacks) {
    if (jvm.flags.preserve_frame_pointer) {
        findings.ok("-XX:+PreserveFramePointer is on");
    } else {
        findings.note(has_full_stacks ? "-XX:+PreserveFramePointer is off. perf-java does without it, but "
                                        "`perf record -g` gives short stacks"
                                      : "-XX:+PreserveFramePointer is off, so most Java stacks will be short",
                      "Start the JVM with -XX:+PreserveFramePointer.");
    }
    if (jvm.flags.debug_non_safepoints) {
        findings.ok("-XX:+DebugNonSafepoints is on");
    } else {
        findings.note(
            "-XX:+DebugNonSafepoints is off, so the inlined frames at a stack's leaf are approximate",
            "Start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
    }
}

void check_jvm(Findings& findings, const Jvm& jvm) {
    findings.ok(fmt::format("JVM {} runs {} on JDK {} as {}{}", jvm.pid, jvm.main_class,
                            jvm.release.empty() ? "(unknown)" : jvm.release, user_name(jvm.uid),
                            jvm.container.empty() ? "" : fmt::format(" (container: {})", jvm.container)));
    if (may_count(0, PERF_TYPE_SOFTWARE, false) && !may_count(jvm.pid, PERF_TYPE_SOFTWARE, false)) {
        findings.problem("The kernel does not let you sample this JVM",
                         geteuid() == 0 ? ptrace_fix() : run_as_root_hint());
    }
    const bool is_readable = check_memory(findings, jvm);
    if (const std::optional<Error> obstacle = agent_obstacle(jvm)) {
        findings.note(obstacle->what(), is_readable ? obstacle->fix() : "");
    } else if (prefers_agent(jvm)) {
        findings.ok(jvm.agent_is_loaded ? "The agent is loaded" : "It accepts the agent");
    } else {
        findings.note(
            jvm.version >= 21 ? "It accepts the agent, but prints a warning and slows virtual threads then"
                              : "It accepts the agent, but builds as old as this one can crash with it",
            jvm.version >= 21 ? "To invite the agent, start the JVM with -XX:+EnableDynamicAgentLoading."
                              : "Update the JDK to a build from 2025 or later.");
    }
    if (!is_readable && attach_obstacle(jvm)) {
        findings.problem("Its code cannot be named, neither from outside nor by attaching", ptrace_fix());
    }
    check_jvm_flags(findings, jvm, is_readable && can_unwind_snapshots);
}

int doctor(Arguments arguments) {
    const std::string usage = "perf-java doctor [PID|NAME]";
    const auto targets =
        Flags{usage + "\n\nSays what would stop or limit a profile, and the fix. Signals and loads nothing."}
            .parse(arguments);
    if (!targets) {
        return 0;
    }
    if (targets->size() > 1) {
        throw UsageError{"doctor takes one JVM at most", "Usage: " + usage};
    }
    Findings findings;
    check_perf(findings);
    check_perf_events(findings);
    check_kernel_symbols(findings);
    check_ptrace(findings);
    check_installation(findings);
    try {
        for (const std::string& target : *targets) {
            check_jvm(findings, find_jvm(target));
        }
    } catch (const UsageError&) {
        throw;
    } catch (const Error& error) {
        findings.problem(error.what(), error.fix());
    }
    return findings.has_problem() ? 1 : 0;
}

const Command doctor_command{"doctor", "Say what would stop a profile, and the fix.", doctor};

}  // namespace
}  // namespace perf_java

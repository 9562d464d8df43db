#include <fmt/core.h>
#include <gelf.h>
#include <linux/capability.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "attach/load/attach.h"
#include "attach/load/tmp_folder.h"
#include "cli/command.h"
#include "hotspot/code_listing.h"
#include "os/process_rights.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "os/text.h"
#include "record/samplers/perf/kernel_rights.h"
#include "record/samplers/perf/perf_program.h"
#include "stacks/unwind/arch.h"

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

void check_perf(Findings& findings) {
    try {
        if (const std::string version = checked_perf_version(); !version.empty()) {
            findings.ok(version);
        } else {
            findings.problem(fmt::format("`{} --version` does not answer as perf does", perf_program()),
                             "Install the perf for this kernel, or set PERF to the path of any other.");
        }
    } catch (const Error& error) {
        findings.problem(error.what(), error.fix());
    }
}

void check_perf_events(Findings& findings) {
    if (const std::optional<Error> obstacle = sampling_obstacle(0)) {
        findings.problem(obstacle->what(), obstacle->fix());
        return;
    }
    const std::string paranoid =
        fmt::format("perf_event_paranoid is {}", kernel_setting("perf_event_paranoid").value_or(0));
    if (may_sample_kernel()) {
        findings.ok(paranoid + ": you may sample user and kernel code");
    } else {
        findings.note(paranoid + ": you may sample your own JVMs, without kernel frames or off-CPU time",
                      "sudo sysctl kernel.perf_event_paranoid=1");
    }
    if (has_hardware_counters()) {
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

void check_ptrace(const Findings& findings) {
    if (const std::optional<Error> obstacle = yama_obstacle()) {
        findings.note(fmt::format("{}: you may read a running JVM's memory only by loading the agent",
                                  obstacle->what()),
                      obstacle->fix());
    } else {
        findings.ok(fmt::format("ptrace_scope is {}: you may read {} memory",
                                kernel_setting("yama/ptrace_scope").value_or(0),
                                has_capability(CAP_SYS_PTRACE) ? "any JVM's" : "your own JVMs'"));
    }
}

void check_installation(Findings& findings) {
    try {
        findings.ok("The agent is " + agent_path());
    } catch (const Error& error) {
        findings.problem(error.what(), error.fix());
    }
}

bool has_symbol_table(const Fd& file) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(file.get(), ELF_C_READ, nullptr), elf_end};
    for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        if (GElf_Shdr header{}; gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_SYMTAB) {
            return true;
        }
    }
    return false;
}

void check_libjvm_symbols(const Findings& findings, const Jvm& jvm) {
    if (has_symbol_table(open_regular_file(jvm.root, path_in_jvm_root(jvm, jvm.libjvm)))) {
        findings.ok("libjvm has symbols");
    } else {
        findings.note(
            "libjvm has no symbol table, so the JVM's own frames lack names unless it has a debug file",
            fmt::format("Install the JDK's debug symbols (Debian: sudo apt install openjdk-{}-dbg).",
                        jvm.version));
    }
}

void check_attaching(const Findings& findings, const Jvm& jvm) {
    if (const std::optional<Error> obstacle = agent_obstacle(jvm)) {
        findings.note(obstacle->what(), obstacle->fix());
        return;
    }
    findings.ok(fmt::format("{}, and has {}",
                            jvm.agent_is_loaded ? "It has the agent loaded" : "It accepts the agent",
                            describe_headroom(jvm)));
    if (const std::string cost = lasting_cost_of_agent(jvm); !cost.empty()) {
        findings.note(cost,
                      "If it uses them, leave out --agent, --follow, trace and the events alloc and lock.");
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
    if (const std::optional<Error> obstacle = sampling_obstacle(jvm.pid); obstacle && !sampling_obstacle(0)) {
        findings.problem(obstacle->what(), obstacle->fix());
    }
    const std::optional<Error> no_memory = failure_of([&] { hotspot::list_code(jvm.pid, ""); });
    if (no_memory) {
        findings.note(no_memory->what(), no_memory->fix());
    } else {
        findings.ok("Its memory can be read, so maps and stacks need no agent");
        check_libjvm_symbols(findings, jvm);
    }
    check_attaching(findings, jvm);
    if (no_memory && attach_obstacle(jvm)) {
        findings.problem("Its code cannot be named, neither from outside nor by attaching", no_memory->fix());
    }
    // The agent can lend the memory of a JVM whose mappings are open to the caller.
    check_jvm_flags(
        findings, jvm,
        (native_arch() != nullptr) && (!no_memory || (!jvm.root.empty() && !agent_obstacle(jvm))));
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

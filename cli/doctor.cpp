#include <fmt/core.h>
#include <linux/capability.h>
#include <unistd.h>

#include "attach/load/attach.h"
#include "attach/load/deliver_agent.h"
#include "attach/load/tmp_folder.h"
#include "cli/command.h"
#include "hotspot/code_listing.h"
#include "os/process_rights.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "os/text.h"
#include "record/samplers/kernel_rights.h"
#include "record/samplers/perf/perf_program.h"
#include "record/samplers/samplers.h"
#include "stacks/symbols/elf_file.h"
#include "stacks/unwind/arch.h"

namespace perf_java {
namespace {

/// One line for each check: "ok", a "note" on what limits a profile, or a "problem" that stops it.
void print_finding(std::string_view level, std::string_view text, std::string_view fix) {
    fmt::print("{:<9}{}\n", level, printable(text));
    if (!fix.empty()) {
        fmt::print("{:<9}fix: {}\n", "", printable(fix));
    }
}

void ok(std::string_view text) {
    print_finding("ok", text, {});
}

void note(std::string_view text, std::string_view fix) {
    print_finding("note", text, fix);
}

struct Problems {
    int count = 0;

    void add(const Error& problem) {
        print_finding("problem", problem.what(), problem.fix());
        ++count;
    }
    /// Runs a check that throws its problem.
    void add_from(const std::function<void()>& check) {
        try {
            check();
        } catch (const UsageError&) {
            throw;
        } catch (const Error& problem) {
            add(problem);
        }
    }
};

void check_perf() {
    const std::string version = checked_perf_version();
    if (version.empty()) {
        throw Error{fmt::format("`{} --version` does not answer as perf does", perf_program()),
                    "Install the perf for this kernel, or set PERF to the path of any other."};
    }
    ok(version);
}

/// Gives whether any works from outside the JVM. One that does not is a problem only if the user chose it.
bool check_samplers(Problems& problems) {
    const char* chosen_perf = std::getenv("PERF");
    bool works_from_outside = false;
    for (const SamplerKind& kind : sampler_kinds()) {
        std::optional<Error> failure = kind.mismatch({});
        failure = failure ? failure : failure_of([&] {
            if (kind.name == "perf") {
                check_perf();
            }
            kind.open({}, false);
        });
        if (!failure) {
            ok(fmt::format("The sampler {} works{}", kind.name,
                           kind.is_inside_jvm ? " in a JVM that accepts the agent" : ""));
            works_from_outside |= !kind.is_inside_jvm;
            continue;
        }
        const Error finding{fmt::format("The sampler {} does not work: {}", kind.name, failure->what()),
                            failure->fix()};
        kind.name == "perf" && chosen_perf != nullptr && *chosen_perf != '\0'
            ? problems.add(finding)
            : note(finding.what(), finding.fix());
    }
    return works_from_outside;
}

void check_perf_events() {
    const std::string paranoid =
        fmt::format("perf_event_paranoid is {}", kernel_setting("perf_event_paranoid").value_or(0));
    if (may_sample_kernel()) {
        ok(paranoid + ": you may sample user and kernel code");
    } else {
        note(paranoid + ": you may sample your own JVMs, without kernel frames or off-CPU time",
             "sudo sysctl kernel.perf_event_paranoid=1");
    }
    if (has_hardware_counters()) {
        ok("Hardware counters are there");
    } else {
        note("There are no hardware counters, so cpu-clock works but cycles and cache-misses do not",
             "In a virtual machine, turn on its virtual PMU.");
    }
}

void check_kernel_symbols() {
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
        ok(setting + ": kernel frames get names");
    } else {
        note(setting + ", and kernel addresses are hidden from you, so kernel frames get no names",
             geteuid() == 0 ? "sysctl kernel.kptr_restrict=1, and in a container add CAP_SYSLOG."
                            : "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
    }
}

void check_ptrace() {
    if (const std::optional<Error> obstacle = yama_obstacle()) {
        note(fmt::format("{}: you may read a running JVM's memory only by loading the agent",
                         obstacle->what()),
             obstacle->fix());
    } else {
        ok(fmt::format("ptrace_scope is {}: you may read {} memory",
                       kernel_setting("yama/ptrace_scope").value_or(0),
                       has_capability(CAP_SYS_PTRACE) ? "any JVM's" : "your own JVMs'"));
    }
}

void check_libjvm_symbols(const Jvm& jvm) {
    const auto libjvm = ElfFile::open(open_regular_file(jvm.root, path_in_jvm_root(jvm, jvm.libjvm)));
    if (libjvm && libjvm->has_full_symbols()) {
        ok("libjvm has symbols");
    } else {
        note("libjvm has no symbol table, so the JVM's own frames lack names unless it has a debug file",
             fmt::format("Install the JDK's debug symbols (Debian: sudo apt install openjdk-{}-dbg).",
                         jvm.version));
    }
}

void check_attaching(const Jvm& jvm) {
    if (const std::optional<Error> obstacle = agent_obstacle(jvm)) {
        note(obstacle->what(), obstacle->fix());
        return;
    }
    ok(fmt::format("{}, and has {}", jvm.agent_is_loaded ? "It has the agent loaded" : "It accepts the agent",
                   describe_headroom(jvm)));
    if (const std::string cost = lasting_cost_of_jvmti(jvm); !cost.empty()) {
        note(cost, "cpu and wall do not use it, unless you add --agent or --recompile. alloc and lock do.");
    }
}

void check_jvm_flags(const Jvm& jvm, bool has_full_stacks) {
    if (jvm.flags.preserve_frame_pointer) {
        ok("-XX:+PreserveFramePointer is on");
    } else {
        note(has_full_stacks ? "-XX:+PreserveFramePointer is off. perf-java does without it, but "
                               "`perf record -g` gives short stacks"
                             : "-XX:+PreserveFramePointer is off, so most Java stacks will be short",
             "Start the JVM with -XX:+PreserveFramePointer.");
    }
    if (jvm.flags.debug_non_safepoints) {
        ok("-XX:+DebugNonSafepoints is on");
    } else {
        note("-XX:+DebugNonSafepoints is off, so some samples may end in [inlined code]",
             "Record with --recompile, or start the JVM with -XX:+UnlockDiagnosticVMOptions "
             "-XX:+DebugNonSafepoints.");
    }
}

void check_jvm(Problems& problems, const Jvm& jvm, bool samples_from_outside) {
    ok(fmt::format("JVM {} runs {} on JDK {} as {}{}", jvm.pid, jvm.main_class,
                   jvm.release.empty() ? "(unknown)" : jvm.release, user_name(jvm.uid),
                   jvm.container.empty() ? "" : fmt::format(" (container: {})", jvm.container)));
    if (const std::optional<Error> obstacle = sampling_obstacle(jvm.pid); obstacle && !sampling_obstacle(0)) {
        problems.add(*obstacle);
    } else if (const auto no_agent = samples_from_outside ? std::nullopt : agent_obstacle(jvm)) {
        problems.add(Error{"Only timers could sample it, and they need the agent", no_agent->fix()});
    }
    const std::optional<Error> no_memory =
        failure_of([&] { hotspot::list_code(hotspot::ProcessMemory{jvm.pid}, jvm.libjvm_parts, ""); });
    if (no_memory) {
        note(no_memory->what(), no_memory->fix());
    } else {
        ok("Its memory can be read, so maps and stacks need no agent");
        check_libjvm_symbols(jvm);
    }
    check_attaching(jvm);
    if (no_memory && attach_obstacle(jvm)) {
        problems.add(
            Error{"Its code cannot be named, neither from outside nor by attaching", no_memory->fix()});
    }
    // The agent can lend the memory of a JVM whose mappings are open to the caller.
    check_jvm_flags(
        jvm, native_arch() != nullptr && (!no_memory || (!jvm.libjvm.empty() && !agent_obstacle(jvm))));
}

constexpr const char* doctor_help = R"(Usage: perf-java doctor [PID]

Examples:
  perf-java doctor       # check this host, and your rights on it
  perf-java doctor 1234  # also check this JVM

Checks what would stop or limit a profile, and prints the fix for each. It sends no signal and loads
nothing into the JVM. Exits with 1 if something would stop a profile.)";

int doctor(Arguments arguments) {
    Flags flags{doctor_help};
    const std::vector<std::string> targets = parse_flags(flags, arguments);
    if (targets.size() > 1) {
        throw UsageError{"doctor takes one JVM at most", "Usage: perf-java doctor [PID]"};
    }
    Problems problems;
    const bool samples_from_outside = check_samplers(problems);
    if (!sampling_obstacle(0)) {
        check_perf_events();
    }
    check_kernel_symbols();
    check_ptrace();
    ok("The agent is " + installed_agent().value_or("inside this program"));
    if (!targets.empty()) {
        problems.add_from([&] { check_jvm(problems, find_jvm(targets.front()), samples_from_outside); });
    }
    return problems.count > 0 ? 1 : 0;
}

const Command doctor_command{"doctor", doctor};

}  // namespace
}  // namespace perf_java

#include "attach/find/jvm.h"

#include <elf.h>
#include <fmt/core.h>
#include <unistd.h>

#include "attach/find/container.h"
#include "attach/find/jvm_counters.h"
#include "attach/find/jvm_release.h"
#include "attach/load/deliver_agent.h"
#include "attach/load/identity.h"
#include "attach/load/tmp_folder.h"
#include "hotspot/code_heap.h"
#include "hotspot/java_command.h"
#include "hotspot/vm.h"
#include "os/folder_entries.h"
#include "os/mappings.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// Returns whether libjvm is still the file that was loaded.
bool take_mappings(const std::vector<Mapping>& mappings, Jvm& jvm) {
    bool libjvm_is_current = false;
    const std::string counters_ending = fmt::format("/{}", jvm.nspid);
    for (const Mapping& mapping : mappings) {
        const std::string_view file = std::string_view{mapping.path}.substr(mapping.path.rfind('/') + 1);
        if (file == "libjvm.so") {
            jvm.libjvm_parts.push_back(mapping);
        }
        if (file == "libjvm.so" && mapping.executable) {
            jvm.libjvm = mapping.path;
            libjvm_is_current = !mapping.deleted;
        } else if (file.starts_with("libj9vm")) {
            jvm.unsupported_kind = "OpenJ9";
        } else if (mapping.path.ends_with(counters_ending) && contains(mapping.path, "/hsperfdata_")) {
            jvm.counters_path = mapping.deleted ? "" : path_in_jvm_root(jvm, mapping.path);
        }
    }
    jvm.agent_is_loaded = has_agent(jvm, mappings);
    return libjvm_is_current;
}

bool is_32_bit(pid_t pid) {
    const Fd program{open(proc_path(pid, "exe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    const std::string header = read_at_most(program, EI_NIDENT);
    return header.size() == EI_NIDENT && header[EI_CLASS] == ELFCLASS32;
}

JavaCommand read_java_command(const Jvm& jvm) {
    const auto read_options_file = [&](const std::string& path) {
        const std::string folder = path_in_jvm_root(jvm, link_target(proc_path(jvm.pid, "cwd")) + "/");
        std::optional<Fd> file = open_in_jvm_root(jvm, path.starts_with('/') ? path : folder + path);
        bool jvm_may_read = false;
        if (file) {
            as_jvm_user(jvm, [&] { jvm_may_read = bool{reopen_if_regular(*file)}; });
        }
        return jvm_may_read ? read_at_most(*file, 1 << 20) : "";
    };
    return parse_java_command(read_proc_strings(jvm.pid, "cmdline"), read_proc_strings(jvm.pid, "environ"),
                              read_options_file);
}

/// The counters know what the JVM really got, from any launcher. But it cuts their texts at
/// PerfMaxStringConstLength, which is 1,024 bytes (runtime/perfData.cpp).
void take_arguments(JvmCounters& counters, const std::string& launcher, Jvm& jvm) {
    constexpr size_t longest_counter = 1023;
    const JavaCommand command = read_java_command(jvm);
    const bool counters_are_whole =
        counters.contains("java.rt.vmArgs") && counters["java.rt.vmArgs"].size() < longest_counter;
    std::vector<std::string> options;
    for (const std::string_view flag : split(counters["java.rt.vmFlags"], " ")) {
        options.push_back(fmt::format("-XX:{}", flag));
    }
    for (const std::string_view option : split(counters["java.rt.vmArgs"], " ")) {
        options.emplace_back(option);
    }
    if (!counters_are_whole) {
        options.insert(options.end(), command.options.begin(), command.options.end());
    }
    jvm.flags = parse_jvm_flags(options);
    // The first digit says whether attaching is supported (services/runtimeService.cpp).
    jvm.flags.attach_is_disabled |= counters["sun.rt.jvmCapabilities"].starts_with('0');

    const std::string& java_command = counters["sun.rt.javaCommand"];
    const bool trusts_command =
        !command.main_class.empty() && (!command.has_argument_file || java_command.empty());
    jvm.main_class = trusts_command          ? command.main_class
                     : !java_command.empty() ? java_command.substr(0, java_command.find(' '))
                                             : launcher;
}

bool show_end_of_start(const JvmCounters& counters) {
    const auto end = counters.find("sun.rt.createVmEndTime");
    return end != counters.end() && end->second != "0";
}

}  // namespace

JvmCounters read_counters(const Jvm& jvm) {
    constexpr size_t largest_counters_file = 2 << 20;
    const std::optional<Fd> file = open_in_jvm_root(jvm, jvm.counters_path);
    if (!file || status_of_fd(*file).st_uid != jvm.uid) {
        return {};
    }
    return parse_jvm_counters(read_at_most(*file, largest_counters_file));
}

std::optional<Jvm> describe_jvm(pid_t pid) {
    const std::optional<ProcessStatus> process = read_process_status(pid);
    return process && !process->has_exited && process->pid == pid ? describe_jvm(*process) : std::nullopt;
}

std::optional<Jvm> describe_jvm(const ProcessStatus& process) {
    const pid_t pid = process.pid;
    Jvm jvm{.pid = pid,
            .nspid = process.nspid,
            .uid = process.uid,
            .gid = process.gid,
            .groups = process.groups,
            .start_ticks = process.start_ticks};
    bool libjvm_is_current = false;
    if (const std::optional<std::vector<Mapping>> mappings = read_mappings(pid)) {
        if (std::ranges::none_of(*mappings,
                                 [](const Mapping& one) { return one.path.ends_with("/libjvm.so"); })) {
            return std::nullopt;
        }
        jvm.root = link_target(proc_path(pid, "root")).empty() ? "" : proc_path(pid, "root");
        libjvm_is_current = take_mappings(*mappings, jvm);
        if (jvm.libjvm.empty()) {
            return std::nullopt;
        }
    } else if ((geteuid() == 0 || geteuid() == jvm.uid) && has_thread_named(pid, "VM Thread")) {
        // A JVM with more capabilities than the caller hides its maps, even from its own user.
        jvm.counters_path = fmt::format("/tmp/hsperfdata_{}/{}", user_name(jvm.uid), jvm.nspid);
    } else {
        return std::nullopt;
    }
    if (is_32_bit(pid)) {
        jvm.unsupported_kind = "32-bit";
    }
    JvmCounters counters = read_counters(jvm);
    // The JVM goes on while its counters are copied. The command is the last that it adds of those used here.
    jvm.was_described_after_start = show_end_of_start(counters) && counters.contains("sun.rt.javaCommand");
    take_arguments(counters, process.name, jvm);
    jvm.compilations = parse_integer<uint64_t>(counters["sun.ci.totalCompiles"]);
    jvm.release = counters["java.property.java.version"];
    if (jvm.release.empty() && libjvm_is_current) {
        jvm.release = read_installed_release(jvm);
    }
    jvm.version = parse_jvm_release(jvm.release).version;
    jvm.container = describe_container(process);
    return jvm;
}

bool has_code_cache(const Jvm& jvm) {
    try {
        const hotspot::ProcessMemory memory{jvm.pid};
        return !hotspot::read_code_heaps(memory, hotspot::Vm::open(memory).layout.heap).empty();
    } catch (const Error&) {
        return false;
    }
}

bool is_running(const Jvm& jvm) {
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    return process && !process->has_exited && process->start_ticks == jvm.start_ticks;
}

// HotSpot catches SIGQUIT before it can act on it, and later deletes any attach socket that it finds. It
// starts the service thread after both, and sets createVmEndTime last (Threads::create_vm). A JVM that waits
// for a debugger or a -javaagent is ready, though not finished.
bool has_started(const Jvm& jvm) {
    using namespace std::chrono_literals;
    const JvmCounters counters = read_counters(jvm);
    if (show_end_of_start(counters)) {
        return true;
    }
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    if (!process || (!counters.empty() && process->age() < 2s)) {
        return false;
    }
    if (has_thread_named(jvm.pid, "Service Thread")) {
        return true;
    }
    // Early builds of JDK 8 do not name their threads. Neither does a program that has only loaded libjvm.
    constexpr int fewest_jvm_threads = 8;
    return jvm.version <= 8 && process->age() > 5s && process->threads >= fewest_jvm_threads &&
           !has_thread_named(jvm.pid, "VM Thread") && (!counters.empty() || has_code_cache(jvm));
}

// getpwuid would load NSS modules, which a static program cannot.
std::string user_name(uid_t uid) {
    static const std::string passwd = try_read_file("/etc/passwd").value_or("");
    for (const std::string_view line : split(passwd, "\n")) {
        const size_t name_end = line.find(':');
        const std::string_view rest = line.substr(line.find(':', name_end + 1) + 1);
        if (parse_integer<uid_t>(rest.substr(0, rest.find(':'))) == uid) {
            return std::string{line.substr(0, name_end)};
        }
    }
    return std::to_string(uid);
}

}  // namespace perf_java

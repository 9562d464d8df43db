#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "attach/find/jvm.h"
#include "attach/load/deadline.h"
#include "hotspot/java_command.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/process_rights.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr const char* see_the_list = "`perf-java list` shows the JVMs.";

pid_t pid_of_main_class(std::string_view name) {
    std::vector<Jvm> jvms = all_jvms();
    std::erase_if(jvms, [&](const Jvm& jvm) { return !names_main_class(name, jvm.main_class); });
    if (jvms.empty()) {
        throw Error{fmt::format("'{}' is neither a pid nor the main class or jar of {}", name,
                                geteuid() == 0 ? "a JVM" : "one of your JVMs"),
                    see_the_list};
    }
    if (jvms.size() > 1) {
        std::vector<std::string> matches;
        matches.reserve(jvms.size());
        for (const Jvm& jvm : jvms) {
            matches.push_back(fmt::format("{} ({}, {})", jvm.pid, jvm.main_class, user_name(jvm.uid)));
        }
        throw Error{fmt::format("'{}' matches {} JVMs: {}", name, jvms.size(), join(matches, ", ")),
                    "Give one of these pids."};
    }
    return jvms.front().pid;
}

ProcessStatus live_process(pid_t id) {
    std::optional<ProcessStatus> process = read_process_status(id);
    if (process && process->pid != id) {
        process = read_process_status(process->pid);
    }
    if (!process) {
        throw Error{fmt::format("There is no process {}", id), see_the_list};
    }
    if (process->has_exited) {
        throw Error{fmt::format("Process {} has exited", id), see_the_list};
    }
    return *process;
}

bool belongs_to_another_user(const ProcessStatus& process) {
    return geteuid() != 0 && geteuid() != process.uid;
}

/// A process this young may be a shell or a launcher on its way to becoming a JVM.
bool may_become_a_jvm(const ProcessStatus& process) {
    using namespace std::chrono_literals;
    return !belongs_to_another_user(process) && process.age() < (process.name == "java" ? 10s : 1s);
}

Error not_a_jvm(const ProcessStatus& process) {
    const bool is_closed = !try_read_file(proc_path(process.pid, "maps"));
    if (is_closed && belongs_to_another_user(process)) {
        return Error{fmt::format("Process {} belongs to {}, so you may not look into it", process.pid,
                                 user_name(process.uid)),
                     run_as_root_hint()};
    }
    if (const std::optional<Error> cause = is_closed ? inspection_obstacle(process) : std::nullopt) {
        return Error{fmt::format("Cannot tell whether process {} ({}) is a JVM: {}", process.pid,
                                 process.name, cause->what()),
                     cause->fix()};
    }
    return Error{fmt::format("Process {} ({}) is not a JVM", process.pid, process.name), see_the_list};
}

}  // namespace

Jvm find_jvm(std::string_view text, std::chrono::nanoseconds timeout) {
    text = trim(text);
    const std::optional<pid_t> number = parse_integer<pid_t>(text);
    if (text.find_first_not_of("-0123456789") == std::string_view::npos && number.value_or(0) <= 0) {
        throw UsageError{fmt::format("'{}' is not a pid", text), see_the_list};
    }
    const pid_t id = number ? *number : pid_of_main_class(text);
    const Deadline deadline{timeout};
    for (bool was_ready = false;;) {
        const ProcessStatus process = live_process(id);
        if (const std::optional<Jvm> jvm = describe_jvm(process)) {
            refuse_unsupported(*jvm);
            // The counters that describe a JVM are whole only once it has started, so it is read once more.
            if (jvm->was_described_after_start || was_ready || process.is_stopped ||
                process.age() > std::chrono::minutes{1}) {
                return *jvm;
            }
            was_ready = has_started(*jvm) || !deadline.pause();
        } else if (!may_become_a_jvm(process) || !deadline.pause()) {
            throw not_a_jvm(live_process(id));
        }
    }
}

void refuse_unsupported(const Jvm& jvm) {
    if (!jvm.unsupported_kind.empty()) {
        throw Error{fmt::format("JVM {} is {}, which is not supported", jvm.pid, jvm.unsupported_kind),
                    "Run the program on a 64-bit HotSpot JVM."};
    }
}

std::vector<Jvm> all_jvms() {
    std::vector<Jvm> jvms;
    for (const std::string& name : folder_entries("/proc")) {
        const std::optional<pid_t> pid = parse_integer<pid_t>(name);
        // A JVM's child has its mappings until it runs another program, but only one thread.
        const std::optional<ProcessStatus> process = pid ? read_process_status(*pid) : std::nullopt;
        if (std::optional<Jvm> jvm = process && process->threads > 1 ? describe_jvm(*pid) : std::nullopt) {
            jvms.push_back(std::move(*jvm));
        }
    }
    std::ranges::sort(jvms, {}, &Jvm::pid);
    return jvms;
}

}  // namespace perf_java

#include "record/samplers/perf/perf_failure.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "os/process_rights.h"
#include "os/text.h"
#include "record/samplers/kernel_rights.h"
#include "record/samplers/perf/perf_program.h"

namespace perf_java {
namespace {

/// perf's complaint on one line, without its list of ended threads, its warning about our choice of
/// registers, and the usage.
std::string perf_complaint(std::string_view messages) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(messages.substr(0, messages.find("Usage:")), "\n")) {
        const bool is_filler = trim(line).empty() || trim(line) == "Error:" ||
                               contains(line, "Ignored open failure for pid") ||
                               contains(line, "may require all the user registers");
        if (!is_filler && lines.size() < 3) {
            lines.emplace_back(trim(line));
        }
    }
    return join(lines, " ");
}

Error kernel_refusal(const std::string& event, pid_t pid) {
    return sampling_obstacle(pid).value_or(Error{
        fmt::format("The kernel refused to let perf record {} (perf_event_paranoid is {})", event,
                    kernel_setting("perf_event_paranoid").value_or(0)),
        geteuid() == 0 ? "In a container, add CAP_PERFMON or CAP_SYS_ADMIN."
                       : "Run this with sudo. Without it, you may record only events outside the kernel."});
}

}  // namespace

bool is_buffer_refusal(std::string_view messages) {
    return contains(messages, "Permission error mapping pages") ||
           contains(messages, "failed to mmap with 12");
}

bool may_be_thread_race(std::string_view messages, int status) {
    // If the thread ends while perf describes it, perf gives up with 255 and no word of why. The warnings
    // that it has printed by then can read like any other failure, so they decide nothing.
    return status == 255 || contains(messages, "No such process") ||
           contains(messages, "Couldn't create thread/CPU maps");
}

Error explain_perf_failure(std::string_view messages, int status, const std::string& event, pid_t pid) {
    // perf's words for this are many, and none says it.
    if (const auto process = read_process_status(pid); pid != 0 && (!process || process->has_exited)) {
        return Error{fmt::format("Process {} has exited", pid), "`perf-java list` shows the JVMs."};
    }
    // 129 is also perf's own status for a wrong flag.
    const bool is_usage = status == 129 && (contains(messages, "Error") || contains(messages, "Usage"));
    if (status > 128 && status < 128 + SIGRTMIN && !is_usage) {
        return Error{
            fmt::format("perf was ended by signal {} ({})", status - 128, strsignal(status - 128)),
            "Record again. If the host is short of memory, `dmesg` shows whether the kernel killed it."};
    }
    const std::string see_list = "`perf list` shows the events that it has.";
    if (is_buffer_refusal(messages)) {
        return Error{"The kernel refused the memory for perf's buffers",
                     "End your other recordings, raise `ulimit -l`, or run this with sudo."};
    }
    if (contains(messages, "Too many events are opened")) {
        return Error{"perf ran out of file descriptors",
                     "It takes one for each thread on each processor. Raise the hard limit, `ulimit -Hn`, or "
                     "use another sampler."};
    }
    if (contains(messages, "unknown option `control")) {
        return Error{fmt::format("{} is too old", perf_program()),
                     "Install perf 5.12 or later, or set PERF to one."};
    }
    if (contains(messages, "No permissions to read") || contains(messages, "can't access trace events")) {
        return Error{fmt::format("The tracepoint {} needs the right to read /sys/kernel/tracing", event),
                     "Run this with sudo, on a host where tracefs is mounted."};
    }
    if (contains(messages, "event syntax error") || contains(messages, "invalid or unsupported event")) {
        return Error{fmt::format("This machine's perf knows no event '{}'", event), see_list};
    }
    if (contains(messages, "event is not supported") || contains(messages, "doesn't support sampling") ||
        contains(messages, "No such device")) {
        return Error{fmt::format("This machine cannot sample the event '{}'", event),
                     "Virtual machines often have no hardware counters. " + see_list};
    }
    if (contains(messages, "perf_event_paranoid") || contains(messages, "No permission to enable") ||
        contains(messages, "Operation not permitted") || contains(messages, "Permission denied")) {
        return kernel_refusal(event, pid);
    }
    const std::string complaint = perf_complaint(messages);
    return Error{
        fmt::format("perf record ended with status {}{}{}", status, complaint.empty() ? "" : ": ", complaint),
        "Check the flags that you gave it, and run `perf-java doctor`."};
}

}  // namespace perf_java

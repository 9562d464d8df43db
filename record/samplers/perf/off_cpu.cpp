#include "record/samplers/perf/off_cpu.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/error.h"
#include "os/fd.h"
#include "os/text.h"
#include "profile/events.h"
#include "record/samplers/perf/kernel_rights.h"

namespace perf_java {
namespace {

/// A switch happens in the kernel. Without the right to see that, perf would record nothing, and say nothing.
void check_may_sample_switches(const std::string& event) {
    if (!may_sample_kernel()) {
        const std::string level = try_read_file("/proc/sys/kernel/perf_event_paranoid").value_or("unknown");
        throw Error{fmt::format("-e {} samples context switches, which needs CAP_PERFMON or a "
                                "kernel.perf_event_paranoid of 1 or less (it is {})",
                                event, trim(level)),
                    geteuid() == 0
                        ? "In a container, add CAP_PERFMON."
                        : "Run this with sudo, or first run: sudo sysctl kernel.perf_event_paranoid=1"};
    }
}

/// The kernel keeps the rate for each thread by itself, so the threads share a budget.
int switch_samples_per_thread(pid_t pid, int frequency_hz) {
    constexpr int usual_thread_count = 25;
    struct stat tasks{};
    stat(fmt::format("/proc/{}/task", pid).c_str(), &tasks);
    const auto threads = std::max<int64_t>(static_cast<int64_t>(tasks.st_nlink) - 2, usual_thread_count);
    return static_cast<int>(std::max<int64_t>(int64_t{frequency_hz} * usual_thread_count / threads / 2, 1));
}

}  // namespace

std::vector<std::string> off_cpu_perf_flags(const std::string& event, pid_t pid, int frequency_hz) {
    check_may_sample_switches(event);
    const std::string switches =
        fmt::format("context-switches/freq={}/", switch_samples_per_thread(pid, frequency_hz));
    return {"--switch-events", "-e",
            event_named(event).weighing == Weighing::wall_time ? "cpu-clock," + switches : switches};
}

}  // namespace perf_java

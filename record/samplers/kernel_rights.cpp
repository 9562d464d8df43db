#include "record/samplers/kernel_rights.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "os/fd.h"
#include "os/process_rights.h"

namespace perf_java {
namespace {

enum class Counted { user_time, kernel_time, user_cycles };

/// 0, or the errno.
int try_counter(pid_t pid, Counted counted) {
    static_assert(PERF_COUNT_HW_CPU_CYCLES == 0 && PERF_COUNT_SW_CPU_CLOCK == 0);
    perf_event_attr attr{.type = counted == Counted::user_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                         .size = PERF_ATTR_SIZE_VER0};
    attr.disabled = 1;
    attr.exclude_hv = 1;
    attr.exclude_kernel = counted == Counted::kernel_time ? 0 : 1;
    const Fd counter{
        static_cast<int>(syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC))};
    return counter ? 0 : errno;
}

}  // namespace

bool may_sample_kernel() {
    const int failure = try_counter(0, Counted::kernel_time);
    return failure != EACCES && failure != EPERM;
}

bool has_hardware_counters() {
    return try_counter(0, Counted::user_cycles) == 0;
}

std::optional<Error> sampling_filter() {
    // The kernel's own refusal is EACCES, and a filter's is EPERM or ENOSYS.
    const int failure = try_counter(0, Counted::user_time);
    const bool is_filtered = failure == EPERM || (failure == ENOSYS && kernel_setting("perf_event_paranoid"));
    const std::optional<Error> filter =
        is_filtered ? seccomp_obstacle("perf_event_open", "PERFMON") : std::nullopt;
    return filter ? std::optional{Error{fmt::format("Cannot sample: {}", filter->what()), filter->fix()}}
                  : std::nullopt;
}

std::optional<Error> sampling_obstacle(pid_t pid) {
    if (std::optional<Error> filter = sampling_filter()) {
        return filter;
    }
    if (const int failure = try_counter(0, Counted::user_time);
        failure == EACCES || failure == EPERM || failure == ENOSYS) {
        const std::optional<int> level = kernel_setting("perf_event_paranoid");
        if (!level) {
            return Error{"This kernel has no perf events", "Boot a kernel that has CONFIG_PERF_EVENTS."};
        }
        return Error{fmt::format("The kernel refused to let perf record (perf_event_paranoid is {})", *level),
                     geteuid() == 0 ? "In a container, add CAP_PERFMON or CAP_SYS_ADMIN."
                     : *level > 2
                         ? "Run this with sudo, or first run: sudo sysctl kernel.perf_event_paranoid=2"
                         : "A security module such as SELinux forbids it. Allow perf events there."};
    }
    const std::optional<ProcessStatus> process = read_process_status(pid);
    const std::optional<Error> cause = process && try_counter(pid, Counted::user_time) == EACCES
                                           ? inspection_obstacle(*process)
                                           : std::nullopt;
    return cause ? std::optional{Error{fmt::format("The kernel refused to let perf record process {}: {}",
                                                   pid, cause->what()),
                                       cause->fix()}}
                 : std::nullopt;
}

}  // namespace perf_java

#include "cli/recorder/kernel_rights.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "os/fd.h"

namespace perf_java {

bool may_sample_kernel() {
    perf_event_attr attr{
        .type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0, .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
    attr.disabled = 1;
    const Fd counter{static_cast<int>(syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))};
    return counter || (errno != EACCES && errno != EPERM);
}

}  // namespace perf_java

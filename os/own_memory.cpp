#include "os/own_memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "os/fd.h"
#include "os/headroom.h"

namespace perf_java {

Supply free_memory() {
    const std::optional<ProcessStatus> own = read_process_status(getpid());
    return own ? read_memory_headroom(*own) : Supply{};
}

uint64_t fitting_buffer_bytes(uint64_t wanted) {
    return std::min(wanted, free_memory().left() / 4 >> 20 << 20);
}

void be_killed_first() {
    // OOM_SCORE_ADJ_MAX. Raising the score takes no right.
    constexpr std::string_view highest = "1000";
    const Fd score{open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)};
    std::ignore = write(score.get(), highest.data(), highest.size());
}

}  // namespace perf_java

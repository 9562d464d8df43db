#include "record/samplers/perf/snapshot_sizes.h"

#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "os/process_rights.h"

namespace perf_java {

SnapshotSizes choose_snapshot_sizes(int frequency_hz, int cpus, uint64_t lockable_bytes) {
    constexpr uint64_t kib = 1024;
    constexpr uint64_t mib = 1024 * kib;
    // What perf, one pipe and the unwinder keep up with.
    constexpr uint64_t most_bytes_a_second_for_a_cpu = 128 * mib;
    constexpr uint64_t most_bytes_a_second = 1024 * mib;
    constexpr uint64_t most_locked_bytes = 512 * mib;
    // A buffer bridges the time for which perf may not get a CPU: a third of a second if there is room for
    // that, and a twentieth at the least.
    constexpr uint64_t wanted_fills_a_second = 3;
    constexpr uint64_t most_fills_a_second = 20;

    const uint64_t largest_buffer =
        std::bit_floor(std::max(std::min(lockable_bytes, most_locked_bytes) / cpus, 128 * kib));
    const uint64_t bytes_a_second = std::min(
        {most_bytes_a_second_for_a_cpu, most_bytes_a_second / cpus, largest_buffer * most_fills_a_second});
    const uint64_t snapshot = std::clamp(bytes_a_second / frequency_hz / kib * kib, 4 * kib, 64 * kib);
    const uint64_t wanted_buffer = std::bit_ceil(snapshot * frequency_hz / wanted_fills_a_second);
    return {std::min<uint32_t>(snapshot, largest_snapshot_bytes),
            std::min(std::max(wanted_buffer, 2 * mib), largest_buffer)};
}

uint64_t unprivileged_lockable_bytes(int cpus) {
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    const uint64_t kib_a_cpu = kernel_setting("perf_event_mlock_kb").value_or(0);
    return std::min<uint64_t>(limit.rlim_cur, uint64_t{1} << 40) + kib_a_cpu * 1024 * cpus;
}

}  // namespace perf_java

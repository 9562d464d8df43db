#include "record/samplers/perf/event_period.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "os/clock.h"
#include "os/fd.h"
#include "os/process_status.h"
#include "os/text.h"
#include "profile/events.h"
#include "record/samplers/counters.h"

namespace perf_java {

namespace {

uint64_t count_so_far(pid_t pid, uint64_t config) {
    if (config != PERF_COUNT_SW_CONTEXT_SWITCHES) {
        return read_page_faults(pid).value_or(PageFaults{}).minor;
    }
    uint64_t switches = 0;
    for (const pid_t tid : thread_ids_of(pid)) {
        const std::string text = read_thread_file(pid, tid, "schedstat").value_or("");
        switches +=
            parse_integer<uint64_t>(trim(std::string_view{text}.substr(text.rfind(' ') + 1))).value_or(0);
    }
    return switches;
}

}  // namespace

std::optional<uint64_t> fixed_period(pid_t pid, const std::string& event, int frequency_hz) {
    const std::optional<perf_event_attr> counter = counter_named(bare_event(event));
    if (!counter || !is_occurrence(*counter) || contains(event, "=")) {
        return std::nullopt;
    }
    // A disk keeps the first rare, and the kernel has no count of the second to go by.
    if (counter->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ || counter->config == PERF_COUNT_SW_CPU_MIGRATIONS) {
        return counter->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 1 : 7;
    }
    const auto start = monotonic_now();
    const uint64_t before = count_so_far(pid, counter->config);
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    const double counted = static_cast<double>(std::max(count_so_far(pid, counter->config), before) - before);
    // Even a quiet process has bursts, in which a sample costs as much as ten or twenty events.
    const uint64_t shortest = counter->config == PERF_COUNT_SW_CONTEXT_SWITCHES ? 13 : 29;
    return std::max(shortest,
                    static_cast<uint64_t>(counted / in_seconds(monotonic_now() - start) / frequency_hz) | 1);
}

}  // namespace perf_java

#include "record/samplers/counters.h"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "os/error.h"

namespace perf_java {

namespace {

constexpr uint64_t read_misses_of(perf_hw_cache_id cache) {
    return cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
}

}  // namespace

std::optional<perf_event_attr> counter_named(const std::string& name) {
    static constexpr struct {
        std::string_view name;
        std::string_view alias;
        uint32_t type;
        uint64_t config;
    } counters[] = {
        // On a processor as a whole, the two clocks are one.
        {"cpu-clock", "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
        {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
        {"minor-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
        {"major-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
        {"context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
        {"cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
        {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        {"ref-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
        {"instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        {"cache-references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
        {"cache-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
        {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
        {"branch-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
        {"L1-dcache-load-misses", "", PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_L1D)},
        {"L1-icache-load-misses", "", PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_L1I)},
        {"LLC-load-misses", "", PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_LL)},
        {"dTLB-load-misses", "", PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_DTLB)},
        {"iTLB-load-misses", "", PERF_TYPE_HW_CACHE, read_misses_of(PERF_COUNT_HW_CACHE_ITLB)},
    };
    for (const auto& counter : counters) {
        if (!name.empty() && (name == counter.name || name == counter.alias)) {
            return perf_event_attr{
                .type = counter.type, .size = sizeof(perf_event_attr), .config = counter.config};
        }
    }
    return std::nullopt;
}

bool is_occurrence(const perf_event_attr& counter) {
    return counter.type == PERF_TYPE_SOFTWARE && counter.config != PERF_COUNT_SW_CPU_CLOCK;
}

perf_event_attr out_of_step(perf_event_attr counter) {
    if (counter.type == PERF_TYPE_SOFTWARE && counter.config == PERF_COUNT_SW_CPU_CLOCK &&
        counter.freq != 0) {
        std::random_device random;
        const uint64_t period = 1'000'000'000 / counter.sample_freq;
        counter.freq = 0;
        counter.sample_period =
            std::uniform_int_distribution{period - period / 100, period + period / 100}(random);
    }
    return counter;
}

std::vector<Fd> open_on_each_processor(perf_event_attr counter, pid_t pid, const std::string& name) {
    std::vector<Fd> opened;
    for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF); ++processor) {
        const auto open_as = [&](perf_event_attr form) {
            return Fd{static_cast<int>(
                syscall(SYS_perf_event_open, &form, pid, processor, -1, PERF_FLAG_FD_CLOEXEC))};
        };
        // The kernel holds a rate against its limit, and would throttle a period without a word. So the first
        // processor tries the rate.
        const bool is_refused = opened.empty() && counter.freq != 0 && !open_as(counter);
        Fd one = is_refused ? Fd{} : open_as(out_of_step(counter));
        if (one) {
            opened.push_back(std::move(one));
        } else if (errno == ENOENT || errno == EOPNOTSUPP) {
            throw Error{fmt::format("This machine cannot sample the event '{}'", name),
                        "Virtual machines often have no hardware counters. `perf list` shows the events that "
                        "it has."};
        } else if (errno != ENODEV) {
            throw errno_error(fmt::format("Cannot open the event '{}'", name),
                              "If the rate is above kernel.perf_event_max_sample_rate, lower -F.");
        }
    }
    return opened;
}

}  // namespace perf_java

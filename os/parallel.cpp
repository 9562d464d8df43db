#include "os/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "os/cgroups.h"
#include "os/fd.h"

namespace perf_java {
namespace {

uint64_t processors_in_quota() {
    static const uint64_t count = Cgroups{try_read_file("/proc/self/cgroup").value_or(""),
                                          try_read_file("/proc/self/mountinfo").value_or(""), ""}
                                      .processors()
                                      .value_or(UINT64_MAX);
    return count;
}

}  // namespace

size_t usable_processors(size_t most) {
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        most = std::min<size_t>(most, CPU_COUNT(&allowed));
    }
    return most > 1 ? std::min<uint64_t>(most, processors_in_quota()) : most;
}

void run_jobs(size_t jobs, size_t workers, const std::function<void(size_t worker, size_t job)>& work) {
    std::atomic<size_t> next_job = 0;
    std::mutex failure_mutex;
    std::exception_ptr failure;
    size_t failed_job = jobs;
    const auto serve = [&](size_t worker) {
        for (size_t job = next_job++; job < jobs; job = next_job++) {
            try {
                work(worker, job);
            } catch (...) {
                next_job = jobs;
                const std::lock_guard lock{failure_mutex};
                if (job < failed_job) {
                    failed_job = job;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> threads;
        for (size_t worker = 1; worker < std::min(workers, jobs); ++worker) {
            try {
                threads.emplace_back(serve, worker);
            } catch (const std::system_error&) {
                break;
            }
        }
        serve(0);
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace perf_java

#pragma once

#include <cstddef>
#include <functional>
#include <future>

namespace perf_java {

/// How many threads this process may run at once, by its affinity and its cgroups' quota, from 1 to `most`.
size_t usable_processors(size_t most);

/// For std::async: on a thread of its own, if there is a processor for it and the system gives one.
inline std::launch launch_beside() {
    return usable_processors(2) > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
}

/// Calls `work(worker, job)` for each job, beginning them in order, on up to `workers` threads. The caller's
/// is worker 0. Threads that the system refuses are done without.
///
/// After a failure no job begins, and that of the lowest job is thrown, so it is the same in every run.
void run_jobs(size_t jobs, size_t workers, const std::function<void(size_t worker, size_t job)>& work);

}  // namespace perf_java

#pragma once

#include <cstddef>
#include <functional>

namespace perf_java {

/// How many threads this process may run at once, by its affinity and its cgroups' quota, from 1 to `most`.
size_t usable_processors(size_t most);

/// Calls `work(worker, job)` for each job, beginning them in order, on up to `workers` threads. The caller's
/// is worker 0. Threads that the system refuses are done without.
///
/// After a failure no job begins, and that of the lowest job is thrown, so it is the same in every run.
void run_jobs(size_t jobs, size_t workers, const std::function<void(size_t worker, size_t job)>& work);

}  // namespace perf_java

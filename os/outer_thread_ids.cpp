#include "os/outer_thread_ids.h"

#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java {

OuterThreadIds::OuterThreadIds(pid_t pid)
    : pid_{pid}, differ_{read_process_status(pid).value_or(ProcessStatus{}).pid_depth > 0} {}

void OuterThreadIds::list_threads() {
    const auto start = monotonic_now();
    const std::set<pid_t> tids = thread_ids_of(pid_);
    // Threads that have ended are asked for in vain, and that must not take over a tenth of the time.
    next_listing_ = start + 10 * (monotonic_now() - start);
    std::map<pid_t, pid_t> inner_ids;
    outer_ids_.clear();
    for (const pid_t tid : tids) {
        const auto known = inner_ids_.find(tid);
        const pid_t inner = known != inner_ids_.end() ? known->second : innermost_id(pid_, tid).value_or(0);
        inner_ids[tid] = inner;
        outer_ids_[inner] = tid;
    }
    inner_ids_ = std::move(inner_ids);
}

pid_t OuterThreadIds::of(pid_t inner) {
    if (differ_ && !outer_ids_.contains(inner) && monotonic_now() >= next_listing_) {
        list_threads();
    }
    const auto found = outer_ids_.find(inner);
    return found != outer_ids_.end() ? found->second : inner;
}

}  // namespace perf_java

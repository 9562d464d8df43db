#include "hotspot/thread_name_log.h"

#include <utility>

#include "os/process_status.h"

namespace perf_java::hotspot {

ThreadNameLog::ThreadNameLog(pid_t pid, const Memory& memory, const Vm& vm)
    : pid_{pid},
      has_own_pids_{read_process_status(pid).value_or(ProcessStatus{}).pid_depth > 0},
      threads_{pid, memory, vm} {}

void ThreadNameLog::note_inner_ids() {
    for (const pid_t tid : thread_ids_of(pid_)) {
        if (const auto id = newer_.inner_ids.contains(tid) ? std::nullopt : innermost_id(pid_, tid)) {
            const std::scoped_lock lock{mutex_};
            newer_.inner_ids[tid] = *id;
        }
    }
}

bool ThreadNameLog::look(std::chrono::nanoseconds now) {
    if (now >= next_generation_) {
        next_generation_ = now + std::chrono::seconds{30};
        const std::scoped_lock lock{mutex_};
        older_ = std::exchange(newer_, {});
    }
    const size_t known = newer_.names.size();
    threads_.visit_newest_first([&](uint64_t id, uint64_t thread) {
        if (newer_.names.contains(id)) {
            return false;
        }
        std::string name = threads_.name_at(thread);
        // The thread may have ended meanwhile, and left its place to the next.
        if (id != 0 && threads_.id_of(thread) == id) {
            const std::scoped_lock lock{mutex_};
            newer_.names.emplace(id, std::move(name));
        }
        return true;
    });
    if (has_own_pids_ && newer_.names.size() != known) {
        note_inner_ids();
    }
    return newer_.names.size() != known;
}

std::string ThreadNameLog::name(pid_t tid) const {
    const std::scoped_lock lock{mutex_};
    for (const Generation* generation : {&newer_, &older_}) {
        const auto inner = generation->inner_ids.find(tid);
        if (has_own_pids_ && inner == generation->inner_ids.end()) {
            continue;
        }
        const auto found = generation->names.find(has_own_pids_ ? inner->second : tid);
        if (found != generation->names.end()) {
            return found->second;
        }
    }
    return {};
}

}  // namespace perf_java::hotspot

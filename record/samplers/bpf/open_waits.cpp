#include "record/samplers/bpf/open_waits.h"

#include <algorithm>

#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java {

OpenWaits::OpenWaits(const BpfProgram& program, uint32_t subscription, uint64_t begin,
                     std::optional<pid_t> idle_process, Sinks sinks)
    : program_{program},
      subscription_{subscription},
      begin_{begin},
      idle_process_{idle_process.value_or(0)},
      sinks_{std::move(sinks)},
      unseen_threads_{idle_process ? thread_ids_of(*idle_process) : std::set<pid_t>{}} {}

void OpenWaits::scan(uint64_t least_length) {
    const uint64_t now = monotonic_now().count();
    const uint64_t scan_before = std::exchange(last_scan_, now);
    const auto note = [&](pid_t pid, pid_t tid, uint64_t since) {
        if (since < now && (least_length < now - since || waits_.contains({tid, since}))) {
            waits_.try_emplace({tid, since}, Wait{pid, since}).first->second.last_seen = now;
        }
    };
    for (const ThreadState& state : program_.threads_of(subscription_)) {
        unseen_threads_.erase(state.tid);
        if (state.off_since != 0 && state.is_preempted == 0) {
            note(state.pid, state.tid, state.off_since);
        }
    }
    // One that woke and ended between two scans has left no trace in the map.
    if (!unseen_threads_.empty()) {
        const std::set<pid_t> living = thread_ids_of(idle_process_);
        std::erase_if(unseen_threads_, [&](pid_t tid) { return !living.contains(tid); });
    }
    for (const pid_t tid : unseen_threads_) {
        note(idle_process_, tid, begin_);
    }
    // The sample of a wait that has ended comes in a moment, unless it was thinned or lost.
    for (auto& [id, wait] : waits_) {
        wait.first_missed = wait.last_seen == scan_before ? now : wait.first_missed;
    }
    std::erase_if(waits_, [&](const auto& entry) {
        return entry.second.last_seen != now &&
               entry.second.first_missed + 10 * longest_thinned < scan_before;
    });
    next_scan_ = now + std::max<uint64_t>(longest_thinned / 4, 100 * (monotonic_now().count() - now));
}

void OpenWaits::look_until(uint64_t deadline) {
    for (auto& [id, wait] : waits_) {
        if (wait.last_seen == last_scan_ && !std::exchange(wait.is_looked_at, true)) {
            sinks_.look({wait.pid, id.first, id.second});
            if (uint64_t(monotonic_now().count()) > deadline) {
                break;
            }
        }
    }
}

void OpenWaits::look_at_some() {
    constexpr uint64_t longest_turn = 10'000'000;
    if (uint64_t(monotonic_now().count()) >= next_scan_) {
        scan(longest_thinned / 2);
    }
    look_until(monotonic_now().count() + longest_turn);
}

void OpenWaits::settle(bool is_final) {
    scan(is_final ? 0 : longest_thinned / 2);
    const uint64_t until = last_scan_;
    end_ = is_final ? until : end_;
    // A wait that is still open after the look at it was the one that was seen. Any other has had its sample.
    look_until(UINT64_MAX);
    scan(UINT64_MAX);
    for (auto& [id, wait] : waits_) {
        if (wait.last_seen == last_scan_ && (is_final || id.second + longest_thinned < until)) {
            const uint64_t from = std::exchange(wait.credited_until, until);
            sinks_.give({from, WaitRecord{wait.pid, id.first, until - from}});
        }
    }
}

bool OpenWaits::clip(SnapshotHead& head) {
    const uint64_t start = head.time - head.wait_length;
    const uint64_t end = std::min<uint64_t>(head.time, end_);
    if (head.wait_length == 0 || start >= end) {
        return head.time <= end_;
    }
    unseen_threads_.erase(head.tid);
    const auto wait = waits_.extract({head.tid, start});
    const uint64_t owed = end - std::min(end, wait ? wait.mapped().credited_until : start);
    // The sample of a short wait stands for others too.
    head.weight = head.weight == head.wait_length ? owed : head.weight * owed / head.wait_length;
    head.wait_length = end - start;
    head.time = end;
    return head.weight > 0;
}

}  // namespace perf_java

#include "record/samplers/timer/polled_waits.h"

#include <fmt/core.h>

#include "os/clock.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/process_status.h"
#include "os/text.h"
#include "protocol/messages.h"

namespace perf_java {

constexpr uint64_t longest_exact_round = 25'000'000;

PolledWaits::PolledWaits(pid_t pid, Sinks sinks)
    : pid_{pid}, sinks_{std::move(sinks)}, last_round_(monotonic_now().count()) {
    if (!try_read_file("/proc/self/schedstat")) {
        throw Error{"This kernel does not say how long a thread has waited, since it lacks CONFIG_SCHED_INFO",
                    "Use -e cpu."};
    }
    for (const pid_t tid : thread_ids_of(pid)) {
        threads_[tid] = first_seen(read_schedstat(tid));
    }
}

PolledWaits::Polled PolledWaits::first_seen(const std::string& schedstat) const {
    const Times times = times_in(schedstat, last_round_);
    return {.credited = times,
            .blocked = times.blocked,
            .seen = last_round_,
            .runs = times.runs,
            .placed_until = last_round_};
}

std::string PolledWaits::read_schedstat(pid_t tid) const {
    return read_thread_file(pid_, tid, "schedstat").value_or("");
}

PolledWaits::Times PolledWaits::times_in(const std::string& schedstat, uint64_t now) {
    std::vector<std::string_view> words = split(schedstat, " ");
    words.resize(3);
    const int64_t preempted = parse_integer<int64_t>(words[1]).value_or(0);
    return {static_cast<int64_t>(now) - parse_integer<int64_t>(words[0]).value_or(0) - preempted, preempted,
            parse_integer<int64_t>(trim(words[2])).value_or(0)};
}

void PolledWaits::credit_open_wait(pid_t tid, Polled& thread) {
    if (const int64_t owed = thread.blocked - thread.credited.blocked;
        owed > 0 && !thread.schedstat_at_look.empty()) {
        thread.credited.blocked += owed;
        sinks_.give({std::exchange(thread.placed_until, thread.placed_until + owed),
                     WaitRecord{pid_, tid, uint64_t(owed)}});
    }
}

/// Credits the time blocked up to that figure as a sum of waits, which lie between two times.
void PolledWaits::credit_sum(pid_t tid, Polled& thread, int64_t blocked, uint64_t from, uint64_t to) {
    if (const int64_t owed = blocked - thread.credited.blocked; owed > 0) {
        thread.credited.blocked = blocked;
        sinks_.give({from, WaitRecord{pid_, tid, uint64_t(owed), false,
                                      uint64_t(std::max<int64_t>(to - from, owed + 1))}});
    }
}

void PolledWaits::look_at(pid_t tid, uint64_t now) {
    const std::string schedstat = read_schedstat(tid);
    if (schedstat.empty()) {
        return;
    }
    const Times times = times_in(schedstat, now);
    // A new thread counts from the round before. That makes up for the end of a thread, which no round sees.
    Polled& thread = threads_.try_emplace(tid, first_seen("")).first->second;
    if (schedstat != thread.schedstat_at_look && !thread.is_ours) {
        const std::string syscall = sinks_.locate(tid);
        thread.is_ours = syscall == the_agent_itself;
        if (const int64_t owed = times.preempted - std::exchange(thread.credited.preempted, times.preempted);
            owed > 0 && !thread.is_ours) {
            const uint64_t span = std::max<uint64_t>(now - thread.seen, owed);
            sinks_.give({now - span, WaitRecord{pid_, tid, uint64_t(owed), true, span}});
        }
        const bool is_blocked = !syscall.empty() && !thread.is_ours && !syscall.starts_with("running");
        const bool is_one_change = times.runs - thread.runs <= 1 && now - thread.seen <= longest_exact_round;
        // The time blocked since the last look goes to the wait that it saw, or half of it if there is a new
        // one.
        if (!thread.schedstat_at_look.empty()) {
            const int64_t share = std::max<int64_t>(times.blocked - thread.blocked, 0) / (is_blocked ? 2 : 1);
            thread.blocked += is_one_change ? share : 0;
            credit_open_wait(tid, thread);
            credit_sum(tid, thread, thread.blocked += is_one_change ? 0 : share, thread.seen,
                       thread.seen + share);
        }
        thread.schedstat_at_look = is_blocked ? schedstat : "";
        if (is_blocked) {
            sinks_.look({.pid = pid_, .tid = tid, .syscall = syscall, .schedstat = schedstat});
            // Waits that no round has met take this one's stack, but are no part of it.
            credit_sum(tid, thread, std::min(thread.blocked, times.blocked), thread.placed_until,
                       thread.seen);
            const uint64_t since = now - std::max<int64_t>(times.blocked - thread.credited.blocked, 0);
            if (!is_one_change) {
                credit_sum(tid, thread, times.blocked, since, now);
            }
            // Pieces that touch are one wait, so two waits never do.
            thread.placed_until = std::max(is_one_change ? since : now, thread.placed_until + 1);
        }
    }
    thread.runs = times.runs;
    thread.blocked = times.blocked;
    thread.seen = now;
}

/// A round may take long. All of it counts as the moment of its start, so that every thread has the same
/// span.
void PolledWaits::look_at_all() {
    const uint64_t start = monotonic_now().count();
    for (const pid_t tid : thread_ids_of(pid_)) {
        look_at(tid, start);
    }
    for (auto thread = threads_.begin(); thread != threads_.end();) {
        const bool has_ended = thread->second.seen < start;
        if (has_ended) {
            credit_open_wait(thread->first, thread->second);
        }
        thread = has_ended ? threads_.erase(thread) : std::next(thread);
    }
    last_round_ = start;
}

void PolledWaits::settle() {
    for (auto& [tid, thread] : threads_) {
        credit_open_wait(tid, thread);
    }
}

}  // namespace perf_java

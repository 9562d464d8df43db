#include "stacks/wait_ledger.h"

#include <algorithm>
#include <bit>

namespace perf_java {
namespace {

constexpr uint64_t time_between_looks = 40'000'000;
/// With the line above, 2,500 looks a second at most.
constexpr size_t most_looks_at_once = 100;
/// How long time stays owed in the hope of a stack.
constexpr uint64_t patience_for_a_stack = 3'000'000'000;
constexpr uint64_t time_watched_after_a_switch = 2'000'000'000;
constexpr uint64_t shortest_wait_with_own_sample = 10'000'000;
constexpr size_t most_glimpses_of_a_thread = 50;

size_t class_of_wait(uint64_t length) {
    return std::min<size_t>(std::bit_width(length >> 12) + 1, 22) / 2;
}

}  // namespace

WaitLedger::Account& WaitLedger::account(pid_t pid, pid_t tid) {
    Account& account = accounts_[tid];
    account.pid = pid;
    account.tid = tid;
    return account;
}

void WaitLedger::add_old_thread(pid_t pid, pid_t tid) {
    if (!accounts_.contains(tid)) {
        account(pid, tid).wait = Wait{.is_older_than_recording = true};
    }
}

void WaitLedger::note_switch_sample(pid_t pid, pid_t tid, const NamedStack& stack) {
    account(pid, tid).switching = stack;
}

void WaitLedger::note_running(pid_t pid, pid_t tid, const NamedStack& stack) {
    Account& running = account(pid, tid);
    running.wait.reset();
    learn(running, running.preempted, stack);
}

void WaitLedger::note_switch(const SwitchRecord& change, uint64_t time) {
    Account& switched = account(change.pid, change.tid);
    switched.last_switch = time;
    if (!change.is_out && switched.wait) {
        credit_wait(switched, time);
    }
    // After lost records, a wait with no end is dropped here.
    switched.wait.reset();
    if (change.is_out && (is_wall_ || !change.is_preempted)) {
        switched.wait = Wait{time, time, change.is_preempted, false, std::move(switched.switching)};
    }
    switched.switching.reset();
}

void WaitLedger::note_exit(pid_t tid, uint64_t time) {
    if (auto exited = accounts_.extract(tid)) {
        exited.mapped().wait.reset();
        settle(exited.mapped(), time, true);
    }
}

void WaitLedger::pay(Account& account, WaitClass& kind, const NamedStack* stack) {
    if (kind.owed.weight > 0) {
        credit_(account.pid, account.tid, stack, std::exchange(kind.owed, {}));
    }
}

void WaitLedger::learn(Account& account, WaitClass& kind, NamedStack stack) {
    pay(account, kind, kind.stack ? &*kind.stack : &stack);
    kind.stack = std::move(stack);
}

/// Takes those up to `time`, until which the thread's open wait, if any, is known to last.
void WaitLedger::use_glimpses(Account& account, uint64_t time) {
    std::optional<Wait>& wait = account.wait;
    auto next = account.glimpses.begin();
    for (; next != account.glimpses.end() && next->end <= time; ++next) {
        if (wait && !wait->stack && !wait->is_preempted && next->start >= wait->start) {
            wait->stack = std::move(next->stack);
        }
    }
    account.glimpses.erase(account.glimpses.begin(), next);
}

/// Credits the open wait up to `time`. It stays open.
void WaitLedger::credit_wait(Account& account, uint64_t time) {
    Wait& wait = *account.wait;
    const uint64_t from = std::max(wait.credited_until, begin_);
    if (time <= from) {
        return;
    }
    wait.credited_until = time;
    WaitClass& kind =
        wait.is_preempted ? account.preempted : account.blocked[class_of_wait(time - wait.start)];
    use_glimpses(account, time);
    if (wait.stack) {
        learn(account, kind, *wait.stack);
    }
    // What is owed is credited as one stretch, so it must not be spread thinly over a long time.
    const bool stands_alone = wait.stack || time - wait.start >= shortest_wait_with_own_sample;
    if (kind.stack && (stands_alone || from > kind.owed.start + timeline_resolution.count())) {
        pay(account, kind, &*kind.stack);
    }
    const Stretch stretch{from, time - from, time - from,
                          wait.is_preempted ? RunState::ready : RunState::waiting};
    kind.owed.extend(wait.stack ? stretch : stretch.as_estimate());
    if (kind.stack && stands_alone) {
        pay(account, kind, &*kind.stack);
    }
}

/// For an open wait that has a stack. Its class is not known yet, so it says nothing of other waits.
void WaitLedger::credit_unfinished_wait(Account& account, uint64_t time) {
    Wait& wait = *account.wait;
    if (const uint64_t from = std::max(wait.credited_until, begin_); time > from) {
        wait.credited_until = time;
        credit_(account.pid, account.tid, &*wait.stack, {from, time - from, time - from, RunState::waiting});
    }
}

void WaitLedger::look_at_threads(uint64_t time, uint64_t now, const Look& look) {
    if (now < next_look_time_) {
        return;
    }
    next_look_time_ = now + time_between_looks;
    auto next = accounts_.upper_bound(last_looked_at_);
    for (size_t left = accounts_.size(), looks = 0; left > 0 && looks < most_looks_at_once; --left, ++next) {
        next = next == accounts_.end() ? accounts_.begin() : next;
        Account& account = next->second;
        use_glimpses(account, time);
        const bool lacks_stack =
            account.wait && !account.wait->stack && !account.wait->is_preempted && account.glimpses.empty();
        const bool is_lively = account.last_switch + time_watched_after_a_switch > time;
        if (lacks_stack || (is_lively && account.glimpses.size() < most_glimpses_of_a_thread)) {
            if (std::optional<Glimpse> glimpse = look(account.pid, account.tid)) {
                account.glimpses.push_back(std::move(*glimpse));
            }
            last_looked_at_ = account.tid;
            ++looks;
        }
    }
}

void WaitLedger::settle(Account& account, uint64_t time, bool is_final) {
    if (const std::optional<Wait>& wait = account.wait;
        wait && (is_wall_ || !wait->is_older_than_recording)) {
        use_glimpses(account, time);
        if (wait->stack && !wait->is_preempted && !is_final) {
            credit_unfinished_wait(account, time);
        } else if (wait->stack || is_final ||
                   time > std::max(wait->credited_until, begin_) + patience_for_a_stack) {
            credit_wait(account, time);
        }
    }
    const auto settle_class = [&](WaitClass& kind, const NamedStack* stand_in) {
        if (kind.stack || is_final || time > kind.owed.start + patience_for_a_stack) {
            pay(account, kind, kind.stack ? &*kind.stack : stand_in);
        }
    };
    settle_class(account.preempted, nullptr);
    for (size_t index = 0; index < account.blocked.size(); ++index) {
        const NamedStack* neighbour = nullptr;
        for (const size_t other : {index - 1, index + 1}) {
            if (other < account.blocked.size() && account.blocked[other].stack) {
                neighbour = &*account.blocked[other].stack;
            }
        }
        settle_class(account.blocked[index], neighbour);
    }
}

void WaitLedger::settle(uint64_t time, bool is_final) {
    for (auto& [tid, account] : accounts_) {
        settle(account, time, is_final);
    }
}

void WaitLedger::for_each_stack(const std::function<void(NamedStack&)>& visit) {
    for (auto& [tid, account] : accounts_) {
        const auto visit_any = [&](std::optional<NamedStack>& stack) {
            if (stack) {
                visit(*stack);
            }
        };
        visit_any(account.switching);
        for (Glimpse& glimpse : account.glimpses) {
            visit(glimpse.stack);
        }
        visit_any(account.preempted.stack);
        for (WaitClass& kind : account.blocked) {
            visit_any(kind.stack);
        }
        if (account.wait) {
            visit_any(account.wait->stack);
        }
    }
}

}  // namespace perf_java

#include "stacks/last_stacks.h"

#include <utility>

namespace perf_java {

void LastStacks::pay(pid_t tid, const Account& account, Stretch& debt, const NamedStack* stack) {
    if (debt.weight > 0) {
        credit_(account.pid, tid, stack, std::exchange(debt, {}));
    }
}

void LastStacks::note_look(const LookRecord& look, std::optional<WaitLedger::Glimpse> glimpse) {
    Account& account = accounts_[look.tid];
    account.looked.reset();
    if (glimpse) {
        account.looked_since = look.since;
        account.looked_until = glimpse->end;
        account.looked = std::move(glimpse->stack);
    }
}

const NamedStack* LastStacks::looked_at(pid_t tid, uint64_t since, uint64_t until) const {
    const auto found = accounts_.find(tid);
    const Account* account = found != accounts_.end() ? &found->second : nullptr;
    return account != nullptr && account->looked && account->looked_since == since &&
                   account->looked_until <= until
               ? &*account->looked
               : nullptr;
}

void LastStacks::note_sample(const RawSample& sample, const NamedStack& stack) {
    Account& account = accounts_[sample.tid];
    if (sample.wait_length != 0) {
        pay(sample.tid, account, account.blocked, &stack);
    } else {
        pay(sample.tid, account, account.preempted, &stack);
        account.running = stack;
    }
}

void LastStacks::add(const WaitRecord& wait, uint64_t time) {
    Account& account = accounts_[wait.tid];
    account.pid = wait.pid;
    Stretch& debt = wait.is_preempted ? account.preempted : account.blocked;
    debt.extend({time, std::max(wait.span, wait.length), wait.length,
                 wait.is_preempted ? RunState::ready : RunState::waiting});
    if (const std::optional<NamedStack>& stack = wait.is_preempted ? account.running : account.looked) {
        pay(wait.tid, account, debt, &*stack);
    }
}

void LastStacks::settle(pid_t tid, Account& account) {
    pay(tid, account, account.blocked, nullptr);
    // A thread that waits for a processor and hardly runs does so on its way out of a wait.
    pay(tid, account, account.preempted, account.looked ? &*account.looked : nullptr);
}

void LastStacks::note_exit(pid_t tid) {
    if (auto exited = accounts_.extract(tid)) {
        settle(tid, exited.mapped());
    }
}

void LastStacks::settle() {
    for (auto& [tid, account] : accounts_) {
        settle(tid, account);
    }
    std::erase_if(accounts_, [](const auto& entry) { return !entry.second.looked && !entry.second.running; });
}

void LastStacks::for_each_stack(const std::function<void(NamedStack&)>& visit) {
    for (auto& [tid, account] : accounts_) {
        for (std::optional<NamedStack>* stack : {&account.looked, &account.running}) {
            if (*stack) {
                visit(**stack);
            }
        }
    }
}

}  // namespace perf_java

#pragma once

#include <map>
#include <optional>

#include "stacks/wait_ledger.h"

namespace perf_java {

/// Finds a stack for the WaitRecords of a sampler that weighs waits itself: that of the last look at the
/// blocked thread, or of its last sample. Time for which there is none yet is owed until there is.
class LastStacks {
public:
    explicit LastStacks(WaitLedger::Credit credit) : credit_{std::move(credit)} {}

    /// `glimpse` is unset if the look has failed.
    void note_look(const LookRecord& look, std::optional<WaitLedger::Glimpse> glimpse);
    /// The stack of the wait between these times, if there was a look at it.
    const NamedStack* looked_at(pid_t tid, uint64_t since, uint64_t until) const;
    /// A sample of the thread, running or at the end of a wait.
    void note_sample(const RawSample& sample, const NamedStack& stack);
    void add(const WaitRecord& wait, uint64_t time);
    void note_exit(pid_t tid);
    /// Credits all that is owed, with no stack.
    void settle();

    void for_each_stack(const std::function<void(NamedStack& stack)>& visit);

private:
    struct Account {
        pid_t pid = -1;
        /// The start of the wait that the look was for, and the end of the look.
        uint64_t looked_since = 0;
        uint64_t looked_until = 0;
        std::optional<NamedStack> looked;
        std::optional<NamedStack> running;
        Stretch blocked;
        Stretch preempted;
    };

    void pay(pid_t tid, const Account& account, Stretch& debt, const NamedStack* stack);
    void settle(pid_t tid, Account& account);

    WaitLedger::Credit credit_;
    std::map<pid_t, Account> accounts_;
};

}  // namespace perf_java

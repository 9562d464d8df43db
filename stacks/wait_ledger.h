#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "stacks/stack_namer.h"
#include "stacks/stretch.h"

namespace perf_java {

/// Finds a stack for all the time that threads spend off the CPU.
///
/// Switch records give every wait's length exactly, but only some waits have a stack: a sample of the switch,
/// or a look at the thread while it is blocked. Sampling by count misses the one long sleep among a million
/// short waits, and looking by the clock misses the short ones. So a thread's waits are classed by length, in
/// steps of four, and one without a stack takes the last stack seen in its class.
class WaitLedger {
public:
    /// `stack` is null for time whose stack was never seen.
    using Credit = std::function<void(pid_t pid, pid_t tid, const NamedStack* stack, Stretch stretch)>;
    /// The stack of a thread that was blocked at some moment between two times.
    struct Glimpse {
        uint64_t start = 0;
        uint64_t end = 0;
        NamedStack stack;
    };
    /// Gives nothing for a thread that is running.
    using Look = std::function<std::optional<Glimpse>(pid_t pid, pid_t tid)>;

    /// `is_wall` adds the time that threads wait for a CPU, and threads that never wake.
    WaitLedger(bool is_wall, Credit credit) : is_wall_{is_wall}, credit_{std::move(credit)} {}

    /// Nothing counts before this time.
    void begin(uint64_t time) { begin_ = time; }
    /// A thread that was there before the recording. It is blocked until a record shows otherwise.
    void add_old_thread(pid_t pid, pid_t tid);
    void note_switch_sample(pid_t pid, pid_t tid, const NamedStack& stack);
    void note_running(pid_t pid, pid_t tid, const NamedStack& stack);
    void note_switch(const SwitchRecord& change, uint64_t time);
    void note_exit(pid_t tid, uint64_t time);

    /// Records are in up to `time`, and `now` is later, so a wait may be over before it is known. So this
    /// looks at the threads that have switched lately, as well as at those whose wait lacks a stack.
    void look_at_threads(uint64_t time, uint64_t now, const Look& look);
    /// Credits what is owed up to `time`. Unless `is_final`, time whose stack may yet be seen stays owed.
    void settle(uint64_t time, bool is_final);
    void for_each_stack(const std::function<void(NamedStack& stack)>& visit);

private:
    struct WaitClass {
        std::optional<NamedStack> stack;
        Stretch owed;
    };

    struct Wait {
        uint64_t start = 0;
        uint64_t credited_until = 0;
        bool is_preempted = false;
        bool is_older_than_recording = false;
        std::optional<NamedStack> stack;
    };

    struct Account {
        pid_t pid = -1;
        pid_t tid = -1;
        std::optional<Wait> wait;
        /// The sample of a switch comes just before its record.
        std::optional<NamedStack> switching;
        /// Oldest first. Each belongs to a wait that the records have yet to show.
        std::vector<Glimpse> glimpses;
        uint64_t last_switch = 0;
        /// From under 4 microseconds to over 4 seconds.
        std::array<WaitClass, 12> blocked;
        WaitClass preempted;
    };

    Account& account(pid_t pid, pid_t tid);
    static void use_glimpses(Account& account, uint64_t time);
    void credit_wait(Account& account, uint64_t time);
    void credit_unfinished_wait(Account& account, uint64_t time);
    void learn(Account& account, WaitClass& kind, NamedStack stack);
    void pay(Account& account, WaitClass& kind, const NamedStack* stack);
    void settle(Account& account, uint64_t time, bool is_final);

    bool is_wall_;
    Credit credit_;
    uint64_t begin_ = 0;
    std::map<pid_t, Account> accounts_;
    pid_t last_looked_at_ = 0;
    uint64_t next_look_time_ = 0;
};

}  // namespace perf_java

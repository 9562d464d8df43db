#include "agent/events/snapshot_handler.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "agent/events/snapshot_registers.h"

namespace perf_java::agent {

namespace {

constinit std::array<SnapshotOutlet, 8> outlets;
constinit int claimed_signal = 0;

void write_snapshot(const SnapshotOutlet& outlet, const mcontext_t& context, int missed) {
    if (const DraftEntry draft = outlet.writer.copy_thread(stack_pointer_of(context))) {
        draft.entry->head.weight = outlet.interval * (1 + missed);
        take_registers(context, draft.entry->head);
        draft.publish();
    } else {
        ++outlet.writer.ring->lost;
    }
}

void on_timer_signal(int /*signal*/, siginfo_t* info, void* context) {
    const int saved_errno = errno;
    for (SnapshotOutlet& outlet : outlets) {
        if (info != nullptr && info->si_code == SI_TIMER && info->si_value.sival_ptr == &outlet) {
            ++outlet.users;
            if (outlet.is_open) {
                write_snapshot(outlet, static_cast<ucontext_t*>(context)->uc_mcontext, info->si_overrun);
            }
            --outlet.users;
        }
    }
    errno = saved_errno;
}

bool has_handler(int signal, void* handler) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 &&
           reinterpret_cast<void*>(action.sa_sigaction) == handler;
}

bool has_our_handler(int signal) {
    return signal != 0 && has_handler(signal, reinterpret_cast<void*>(on_timer_signal));
}

bool is_ignored_by_default(int signal) {
    return signal == SIGURG || signal == SIGWINCH;
}

}  // namespace

SnapshotOutlet* free_outlet() {
    const auto found = std::ranges::find_if(
        outlets, [](const SnapshotOutlet& one) { return !one.is_open && one.users == 0; });
    return found != outlets.end() ? &*found : nullptr;
}

bool close_outlet(SnapshotOutlet& outlet) {
    outlet.is_open = false;
    for (int waited = 0; outlet.users != 0 && waited < 1000; ++waited) {
        poll(nullptr, 0, 1);
    }
    return outlet.users == 0;
}

std::optional<int> claim_signal() {
    if (has_our_handler(claimed_signal)) {
        return claimed_signal;
    }
    // The first two do no harm if the program puts the default back while timers run. Other profilers take
    // SIGPROF and SIGVTALRM, and the JDK takes SIGRTMAX - 2.
    for (const int signal : {SIGURG, SIGWINCH, SIGRTMAX - 7, SIGRTMAX - 8, SIGRTMAX - 9}) {
        struct sigaction action{};
        action.sa_sigaction = on_timer_signal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        sigfillset(&action.sa_mask);
        if (has_handler(signal, reinterpret_cast<void*>(SIG_DFL)) &&
            sigaction(signal, &action, nullptr) == 0) {
            return claimed_signal = signal;
        }
    }
    return std::nullopt;
}

void release_signal() {
    // Any other signal keeps the handler, since one that is still on its way would end the JVM.
    if (std::ranges::all_of(outlets, [](const SnapshotOutlet& one) { return !one.is_open; }) &&
        is_ignored_by_default(claimed_signal) && has_our_handler(claimed_signal)) {
        struct sigaction action{};
        sigaction(std::exchange(claimed_signal, 0), &action, nullptr);
    }
}

}  // namespace perf_java::agent

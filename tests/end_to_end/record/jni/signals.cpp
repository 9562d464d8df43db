// For Signals.java: calls that a signal would make fail, and handlers like another profiler's.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>

namespace {

std::atomic<long> calls, interrupted, urgent, profiled;

}  // namespace

/// No flag makes the kernel restart these calls.
extern "C" [[gnu::visibility("default")]] void Java_Signals_blockBriefly() {
    const int nothing = epoll_create1(EPOLL_CLOEXEC);
    const timespec moment{0, 1000};
    for (epoll_event event{};; ++calls) {
        const int result = calls % 64 == 0  ? epoll_wait(nothing, &event, 1, 1)
                           : calls % 8 == 0 ? nanosleep(&moment, nullptr)
                                            : poll(nullptr, 0, 0);
        interrupted += result < 0 && errno == EINTR ? 1 : 0;
        for (std::atomic<int> step = 0; step < 3000;) {
            ++step;
        }
    }
}

extern "C" [[gnu::visibility("default")]] void Java_Signals_installHandlers() {
    signal(SIGURG, [](int) { ++urgent; });
    signal(SIGPROF, [](int) { ++profiled; });
    const itimerval often{{0, 10'000}, {0, 10'000}};
    setitimer(ITIMER_PROF, &often, nullptr);
}

extern "C" [[gnu::visibility("default")]] void Java_Signals_raiseUrgent() {
    raise(SIGURG);
}

extern "C" [[gnu::visibility("default")]] void Java_Signals_printCounts() {
    dprintf(STDOUT_FILENO, "calls %ld interrupted %ld urgent %ld profiled %ld\n", calls.load(),
            interrupted.load(), urgent.load(), profiled.load());
}

#include "os/stop_request.h"

#include <atomic>
#include <csignal>

#include "os/clock.h"

namespace perf_java {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> requesting_signal = 0;
std::atomic<unsigned> direct_requests = 0;
std::atomic<bool> second_request_ends = false;
std::atomic<std::chrono::nanoseconds> first_request_time;
/// Zero until there is one.
std::atomic<std::chrono::nanoseconds> last_request_time;
std::atomic<std::chrono::nanoseconds> first_sigterm_time;

}  // namespace

void catch_stop_requests(bool second_signal_ends) {
    second_request_ends = second_signal_ends;
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int caught, siginfo_t* info, void*) {
        const std::chrono::nanoseconds now = monotonic_now();
        if (std::chrono::nanoseconds none{}; caught == SIGTERM) {
            first_sigterm_time.compare_exchange_strong(none, now);
        }
        // One Ctrl-C can arrive twice: from the terminal, and from a wrapper that passes it on.
        if (requesting_signal.exchange(caught) == 0) {
            first_request_time = now;
            last_request_time = now;
        } else if (now > first_request_time.load() + std::chrono::seconds{2}) {
            last_request_time = now;
            if (second_request_ends) {
                std::signal(caught, SIG_DFL);
                std::raise(caught);
            }
        }
        direct_requests += info->si_code == SI_KERNEL ? 0 : 1;
    };
    for (const int number : stop_signals) {
        struct sigaction earlier{};
        sigaction(number, &action, &earlier);
        if (number == SIGHUP && earlier.sa_handler == SIG_IGN) {  // as nohup leaves it
            std::signal(number, SIG_IGN);
        }
    }
}

StopRequestScope::StopRequestScope() {
    for (size_t index = 0; index < stop_signals.size(); ++index) {
        sigaction(stop_signals.at(index), nullptr, &earlier_.at(index));
    }
    catch_stop_requests();
}

StopRequestScope::~StopRequestScope() {
    for (size_t index = 0; index < stop_signals.size(); ++index) {
        sigaction(stop_signals.at(index), &earlier_.at(index), nullptr);
    }
}

int stop_request() {
    return requesting_signal;
}

StopRequestTimes stop_request_times() {
    const auto if_set = [](std::chrono::nanoseconds time) {
        return time.count() == 0 ? std::nullopt : std::optional{time};
    };
    // Read in the opposite order to the handler's, so that a SIGTERM is never taken for another signal.
    return {.last = if_set(last_request_time), .first_sigterm = if_set(first_sigterm_time)};
}

unsigned direct_stop_requests() {
    return direct_requests;
}

}  // namespace perf_java

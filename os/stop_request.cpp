#include "os/stop_request.h"

#include <atomic>
#include <csignal>

namespace perf_java {
namespace {

std::atomic<int> requesting_signal = 0;
std::atomic<unsigned> direct_requests = 0;

}  // namespace

void catch_stop_requests() {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int caught, siginfo_t* info, void*) {
        requesting_signal = caught;
        direct_requests += info->si_code == SI_KERNEL ? 0 : 1;
    };
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction earlier{};
        sigaction(number, &action, &earlier);
        if (number == SIGHUP && earlier.sa_handler == SIG_IGN) {  // as nohup leaves it
            std::signal(number, SIG_IGN);
        }
    }
}

int stop_request() {
    return requesting_signal;
}

unsigned direct_stop_requests() {
    return direct_requests;
}

}  // namespace perf_java

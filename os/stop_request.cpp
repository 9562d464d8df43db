#include "os/stop_request.h"

#include <atomic>
#include <csignal>

namespace perf_java {
namespace {

std::atomic<int> requesting_signal = 0;

}  // namespace

void catch_stop_requests() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        const auto earlier = std::signal(number, [](int caught) { requesting_signal = caught; });
        if (number == SIGHUP && earlier == SIG_IGN) {  // as nohup leaves it
            std::signal(number, SIG_IGN);
        }
    }
}

int stop_request() {
    return requesting_signal;
}

}  // namespace perf_java

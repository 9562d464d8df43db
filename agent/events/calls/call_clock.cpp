#include "agent/events/calls/call_clock.h"

#include <poll.h>

namespace perf_java::agent {

void CallClock::calibrate() {
    scale_ = 0;
    const std::string source =
        read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    if (source != "tsc\n" && source != "arch_sys_counter\n") {
        return;
    }
    // Of a few tries, the one in which the thread was not interrupted.
    const auto read_both = [] {
        std::pair<uint64_t, Time> best;
        uint64_t shortest = UINT64_MAX;
        for (int tries = 0; tries < 8; ++tries) {
            const uint64_t before = ticks();
            const Time time = now();
            if (const uint64_t length = ticks() - before; length < shortest) {
                shortest = length;
                best = {before + length / 2, time};
            }
        }
        return best;
    };
    const auto [first_ticks, first_time] = read_both();
    while (now() < first_time + std::chrono::milliseconds{10}) {
        poll(nullptr, 0, 10);
    }
    if (const auto [last_ticks, last_time] = read_both(); last_ticks > first_ticks) {
        const auto length = static_cast<double>((last_time - first_time).count());
        scale_ = static_cast<uint64_t>(length / static_cast<double>(last_ticks - first_ticks) * 0x1p32);
    }
}

}  // namespace perf_java::agent

#include "hotspot/live_jvm.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "os/clock.h"

namespace perf_java::hotspot {
namespace {

using namespace std::chrono_literals;

/// A thread that calls `step` until it is stopped. `step` returns how long to wait before the next call.
std::jthread start_repeating(std::function<std::chrono::nanoseconds()> step) {
    return std::jthread{[step = std::move(step)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any stopping;
        while (!stop.stop_requested()) {
            stopping.wait_for(lock, stop, step(), [] { return false; });
        }
    }};
}

}  // namespace

LiveJvm::LiveJvm(pid_t pid, Fd lent_memory)
    : memory_{pid, std::move(lent_memory)}, vm_{Vm::open(memory_)}, code_{memory_, vm_, monotonic_now} {
    // The owner must get its turn even if a poll takes longer than the time between two.
    code_poller_ = start_repeating([this] { return std::max<std::chrono::nanoseconds>(code_.poll(), 1ms); });
    // At the default rate, a thread has run for 10 ms by its first sample. Looking is to take no more than a
    // tenth of a core.
    name_and_pause_poller_ = start_repeating([this] {
        const auto start = monotonic_now();
        names_.look(start);
        collect_gc_pauses();
        return std::clamp<std::chrono::nanoseconds>(10 * (monotonic_now() - start), 8ms, 100ms);
    });
}

void LiveJvm::collect_gc_pauses() {
    constexpr size_t most_untaken_pauses = 1'000'000;
    const std::scoped_lock lock{pause_mutex_};
    for (const GcPause& pause : pause_log_.look(monotonic_now)) {
        if (pauses_.size() < most_untaken_pauses) {
            pauses_.push_back(pause);
        }
    }
}

std::vector<GcPause> LiveJvm::take_gc_pauses() {
    collect_gc_pauses();
    const std::scoped_lock lock{pause_mutex_};
    return std::exchange(pauses_, {});
}

}  // namespace perf_java::hotspot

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
    // Pauses count from the first look, and on a busy host a new thread may wait long for its turn.
    collect_gc_pauses();
    // The owner must get its turn even if a poll takes longer than the time between two.
    code_poller_ = start_repeating([this] { return std::max<std::chrono::nanoseconds>(code_.poll(), 1ms); });
    // At the default rate, a thread has run for 10 ms by its first sample. Looks thin out while no thread
    // starts and pauses are few, and are to take no more than a tenth of a core.
    name_and_pause_poller_ = start_repeating([this, gap = std::chrono::nanoseconds{}]() mutable {
        const auto start = monotonic_now();
        const bool has_new_threads = names_.look(start);
        const size_t pauses = collect_gc_pauses();
        const std::chrono::nanoseconds wanted = has_new_threads ? 0ns : pauses > 1 ? gap / 4 : gap + gap / 8;
        return gap = std::clamp<std::chrono::nanoseconds>(std::max(wanted, 10 * (monotonic_now() - start)),
                                                          8ms, 100ms);
    });
}

size_t LiveJvm::collect_gc_pauses() {
    constexpr size_t most_untaken_pauses = 1'000'000;
    const std::scoped_lock lock{pause_mutex_};
    const std::vector<GcPause> found = pause_log_.look(monotonic_now);
    for (const GcPause& pause : found) {
        if (pauses_.size() < most_untaken_pauses) {
            pauses_.push_back(pause);
        }
    }
    return found.size();
}

std::vector<GcPause> LiveJvm::take_gc_pauses() {
    collect_gc_pauses();
    const std::scoped_lock lock{pause_mutex_};
    return std::exchange(pauses_, {});
}

}  // namespace perf_java::hotspot

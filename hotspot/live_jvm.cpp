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
    : memory_{pid, std::move(lent_memory)},
      vm_{Vm::open(memory_)},
      code_{memory_, vm_, &heap_, monotonic_now} {
    // That takes a moment, which would otherwise come after the first samples.
    heap_.is_ready();
    // Pauses count from the first look, and on a busy host a new thread may wait long for its turn.
    collect_gc_pauses();
    // The owner must get its turn even if a poll takes longer than the time between two.
    code_poller_ = start_repeating([this] { return std::max<std::chrono::nanoseconds>(code_.poll(), 1ms); });
    // At the default rate, a thread has run for 10 ms by its first sample. Looks thin out while no thread
    // starts and pauses are few, and are to take no more than a tenth of a core. By the wall clock, one
    // preemption would pass for a costly look, and be followed by ten times as long without any.
    name_and_pause_poller_ = start_repeating([this, gap = std::chrono::nanoseconds{}]() mutable {
        const auto start = thread_cpu_time();
        const bool has_new_threads = names_.look_for_new();
        const bool has_renaming = watches_renaming_ && look_at_names();
        const size_t pauses = collect_gc_pauses();
        const std::chrono::nanoseconds wanted = has_new_threads || has_renaming ? 0ns
                                                : pauses > 1                    ? gap / 4
                                                                                : gap + gap / 8;
        gap = std::clamp<std::chrono::nanoseconds>(std::max(wanted, 10 * (thread_cpu_time() - start)),
                                                   has_renaming ? 500us : 8ms, 100ms);
        // At uneven times, so as not to beat with the program.
        return gap - gap * (start.count() % 499) / 1000;
    });
}

bool LiveJvm::look_at_names() {
    if (const auto start = monotonic_now(); start >= next_look_at_all_names_) {
        const auto used = thread_cpu_time();
        names_.look_at_all();
        next_look_at_all_names_ =
            start + std::min<std::chrono::nanoseconds>(100 * (thread_cpu_time() - used), 1s);
    }
    return names_.look_at_restless();
}

std::optional<HeapPaths> LiveJvm::paths_for_sampler() const {
    if (!heap_.is_ready()) {
        return std::nullopt;
    }
    HeapPaths paths = heap_.paths();
    paths.thread_slot = threads_.slot_in_control_block();
    paths.os_thread = vm_.layout.thread.os_thread.offset;
    paths.control_block = vm_.layout.thread.thread_pointer.offset;
    return paths.thread_slot != 0 ? std::optional{paths} : std::nullopt;
}

ThreadObjects LiveJvm::objects_of(pid_t tid) {
    return heap_.is_ready() ? objects_of_thread(heap_.reader(), threads_.find(tid)) : ThreadObjects{};
}

ThreadIdentity LiveJvm::virtual_thread_at(std::chrono::nanoseconds time,
                                          std::span<const uint64_t> addresses) {
    if (continuation_ids_.size() > 100'000) {
        continuation_ids_.clear();
    }
    for (const uint64_t address : addresses) {
        const uint64_t continuation = heap_.is_ready() && address % 8 == 0 && address >= 4096 ? address : 0;
        if (const uint64_t thread = continuation != 0 ? virtual_thread_of(heap_.reader(), continuation) : 0) {
            ThreadIdentity identity = heap_.identity({.thread = thread, .is_virtual = 1});
            // One that was there before the sample too has not moved.
            const auto known = continuation_ids_.find(address);
            if ((known != continuation_ids_.end() && known->second == identity.virtual_id) ||
                !code_.may_have_collected_since(time)) {
                continuation_ids_[address] = identity.virtual_id;
                return identity;
            }
        }
    }
    return {.is_virtual = true};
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

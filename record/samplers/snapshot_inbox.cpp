#include "record/samplers/snapshot_inbox.h"

#include <utility>

#include "os/clock.h"
#include "os/own_memory.h"

namespace perf_java {

void Snapshot::append(uint64_t address, std::string_view bytes) {
    if (runs.empty() || runs.back().address + runs.back().size != address) {
        runs.push_back({address});
    }
    runs.back().size += bytes.size();
    stack += bytes;
}

void SnapshotInbox::post(Snapshot snapshot) {
    static const size_t most_waiting_bytes = fitting_buffer_bytes(256 << 20);
    const std::scoped_lock lock{mutex_};
    const bool is_full = CountedBytes::total > most_waiting_bytes;
    // A wait this long may have been credited in part, which only its sample can show. A thread has few of
    // them.
    if (is_full && snapshot.head.wait_length > 1'000'000'000) {
        snapshot = {snapshot.head};
    } else if (is_full) {
        ++waiting_.dropped.count;
        waiting_.dropped.waiting += snapshot.head.wait_length != 0 ? snapshot.head.weight : 0;
        return;
    }
    size_t bytes = sizeof snapshot + snapshot.stack.capacity();
    for (const std::string& chunk : snapshot.chunks) {
        bytes += chunk.capacity();
    }
    snapshot.counted = CountedBytes{bytes};
    waiting_.snapshots.push_back(std::move(snapshot));
}

void SnapshotInbox::end_round() {
    const std::scoped_lock lock{mutex_};
    waiting_.complete_until = monotonic_now();
    has_news_ = true;
    round_ended_.notify_one();
}

SnapshotInbox::Delivery SnapshotInbox::take(std::chrono::nanoseconds timeout) {
    std::unique_lock lock{mutex_};
    round_ended_.wait_for(lock, timeout, [&] { return has_news_; });
    has_news_ = false;

    return std::exchange(waiting_, {.complete_until = waiting_.complete_until});
}

}  // namespace perf_java

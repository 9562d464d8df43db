#include "record/samplers/snapshot_feed.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>

#include "attach/load/attach.h"
#include "os/bytes.h"
#include "os/clock.h"

namespace perf_java {

namespace {

using namespace std::chrono_literals;

Fd sealed_memory_file(size_t size) {
    Fd file{memfd_create("perf-java samples", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (!file || fallocate(file.get(), 0, 0, static_cast<off_t>(size)) != 0 ||
        fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        throw errno_error("Cannot make a buffer for the samples");
    }
    return file;
}

}  // namespace

bool drain_snapshot_ring(SnapshotRing& ring, size_t capacity, uint64_t& position,
                         const std::function<void(Snapshot)>& take) {
    for (const uint64_t start = position; position - start < capacity;) {
        const SnapshotRing::Entry& entry = ring.at(position, capacity);
        if (entry.mark.load(std::memory_order_acquire) != SnapshotRing::mark_of(position)) {
            break;
        }
        // Each is read once.
        const uint64_t size = *static_cast<const volatile uint32_t*>(&entry.size);
        const uint64_t stack_bytes = *static_cast<const volatile uint32_t*>(&entry.stack_bytes);
        if (size > SnapshotRing::largest_entry || size < sizeof entry + stack_bytes) {
            return false;
        }
        Snapshot snapshot{.head = entry.head, .allocation = entry.allocation};
        const std::string_view bytes{reinterpret_cast<const char*>(&entry + 1), size - sizeof entry};
        snapshot.append(snapshot.head.sp, bytes.substr(0, stack_bytes));
        ByteReader chunks{bytes.substr(std::min((stack_bytes + 7) / 8 * 8, bytes.size()))};
        while (snapshot.chunks.size() < std::min<size_t>(snapshot.head.chunk_count, most_stack_chunks)) {
            snapshot.chunks.emplace_back(chunks.bytes(chunks.u64()));
        }
        ring.consumed = position += size;
        take(std::move(snapshot));
    }
    return true;
}

SnapshotFeed::SnapshotFeed(const Jvm& jvm, Fd connection, const FeedOptions& options, SnapshotInbox& inbox)
    : pid_{jvm.pid},
      outer_ids_{jvm.pid},
      agent_{std::move(connection)},
      options_{options},
      file_{sealed_memory_file(options.file_bytes())},
      memory_{file_, options.file_bytes(), "a buffer for the samples"},
      drainer_{[this, &inbox](const std::stop_token& stop) { keep_drained(stop, inbox); }} {
    agent_.send(options.request, file_);
}

void SnapshotFeed::keep_drained(const std::stop_token& stop, SnapshotInbox& inbox) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopping;
    // A writer wakes nobody, so the pause is as short as keeps the ring under a quarter full.
    std::chrono::nanoseconds pause = 2ms;
    std::chrono::nanoseconds round_end{};
    for (uint64_t position = 0; !is_damaged_;) {
        const bool is_last =
            stopping.wait_for(lock, stop, is_hurried_ ? 1ms : pause, [&] { return stop.stop_requested(); });
        const uint64_t before = position;
        is_damaged_ =
            (is_last || CountedBytes::total < options_.most_waiting_bytes) &&
            !drain_snapshot_ring(ring(), options_.capacity, position, [&](Snapshot snapshot) {
                snapshot.head.pid = pid_;
                snapshot.head.wait_length = snapshot.head.library_pages = snapshot.head.was_preempted = 0;
                snapshot.head.time = std::min<uint64_t>(snapshot.head.time, monotonic_now().count());
                inbox.post(std::move(snapshot));
            });
        if (is_last || is_hurried_ || pause < options_.longest_pause || monotonic_now() >= round_end) {
            inbox.end_round();
            round_end = monotonic_now() + SnapshotInbox::round_time - options_.longest_pause;
        }
        pause = std::clamp<std::chrono::nanoseconds>(
            position - before > options_.capacity / 4 ? pause / 4 : pause * 5 / 4, 2ms,
            options_.longest_pause);
        if (is_last) {
            break;
        }
    }
}

void SnapshotFeed::use_heap_paths(const HeapPaths& paths) {
    ring().paths = paths;
    ring().has_paths = true;
}

void SnapshotFeed::await_start() {
    if (!agent_.await_answer(default_attach_timeout)) {
        throw Error{fmt::format("JVM {} has exited", pid_), "`perf-java list` shows the JVMs."};
    }
}

bool SnapshotFeed::is_sampled() {
    if (is_damaged_) {
        throw Error{"The buffer for the samples is damaged", "Record again."};
    }
    agent_.receive();
    return agent_.is_open();
}

void SnapshotFeed::stop() {
    agent_.close();
    drainer_ = {};
}

uint64_t SnapshotFeed::take_lost() {
    const uint64_t before =
        std::exchange(lost_, std::max<uint64_t>(lost_, static_cast<uint32_t>(ring().lost)));
    return lost_ - before;
}

}  // namespace perf_java

#include "record/samplers/timer/timed_jvm.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>

#include "attach/load/attach.h"
#include "os/bytes.h"
#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java {

namespace {

using namespace std::chrono_literals;

/// Room for a quarter of a second of usual stacks from every processor, and for a few of the longest.
size_t ring_capacity(std::chrono::nanoseconds interval) {
    constexpr uint64_t usual_sample_bytes = 16 << 10;
    return std::clamp<uint64_t>(sysconf(_SC_NPROCESSORS_ONLN) * (250ms / interval) * usual_sample_bytes,
                                4 << 20, 32 << 20);
}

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
        Snapshot snapshot{entry.head};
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

TimedJvm::TimedJvm(const Jvm& jvm, Fd connection, std::chrono::nanoseconds interval, SnapshotInbox& inbox)
    : pid_{jvm.pid},
      outer_ids_{jvm.pid},
      agent_{std::move(connection)},
      capacity_{ring_capacity(interval)},
      file_{sealed_memory_file(capacity_ + SnapshotRing::overhead)},
      memory_{file_, capacity_ + SnapshotRing::overhead, "a buffer for the samples"},
      drainer_{[this, &inbox](const std::stop_token& stop) { keep_drained(stop, inbox); }} {
    agent_.send({.verb = Verb::sample, .interval = static_cast<uint32_t>(interval.count())}, file_);
}

void TimedJvm::keep_drained(const std::stop_token& stop, SnapshotInbox& inbox) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopping;
    // A handler wakes nobody, so the pause is as short as keeps the ring under a quarter full.
    std::chrono::nanoseconds pause = 2ms;
    for (uint64_t position = 0; !is_damaged_;) {
        const bool is_last =
            stopping.wait_for(lock, stop, is_hurried_ ? 1ms : pause, [&] { return stop.stop_requested(); });
        const uint64_t before = position;
        is_damaged_ = !drain_snapshot_ring(ring(), capacity_, position, [&](Snapshot snapshot) {
            snapshot.head.pid = pid_;
            snapshot.head.wait_length = snapshot.head.library_pages = 0;
            snapshot.head.time = std::min<uint64_t>(snapshot.head.time, monotonic_now().count());
            inbox.post(std::move(snapshot));
        });
        inbox.end_round();
        pause = std::clamp<std::chrono::nanoseconds>(
            position - before > capacity_ / 4 ? pause / 4 : pause * 5 / 4, 2ms, SnapshotInbox::round_time);
        if (is_last) {
            break;
        }
    }
}

void TimedJvm::use_heap_paths(const HeapPaths& paths) {
    ring().paths = paths;
    ring().has_paths = true;
}

void TimedJvm::await_start() {
    if (!agent_.await_answer(default_attach_timeout)) {
        throw Error{fmt::format("JVM {} has exited", pid_), "`perf-java list` shows the JVMs."};
    }
}

bool TimedJvm::is_sampled() {
    if (is_damaged_) {
        throw Error{"The buffer for the samples is damaged", "Record again."};
    }
    agent_.receive();
    return agent_.is_open();
}

void TimedJvm::stop() {
    agent_.close();
    drainer_ = {};
}

uint64_t TimedJvm::take_lost() {
    const uint64_t before =
        std::exchange(lost_, std::max<uint64_t>(lost_, static_cast<uint32_t>(ring().lost)));
    return lost_ - before;
}

std::string TimedJvm::locate(pid_t tid) {
    if (!asks_agent_) {
        if (std::optional<std::string> text = read_thread_file(pid_, tid, "syscall")) {
            return *text;
        }
        // Otherwise the thread has ended.
        asks_agent_ = !try_read_file(proc_path(pid_, "syscall"));
    }
    const std::optional<pid_t> inner = outer_ids_.differ() ? innermost_id(pid_, tid) : tid;
    // An agent that owes an answer is stopped, and must not hold us up again.
    if (!asks_agent_ || !inner || !agent_.is_open() || agent_.is_awaiting()) {
        return {};
    }
    agent_.send({.verb = Verb::locate_thread, .options = std::to_string(*inner)});
    std::optional<std::vector<std::string>> answer;
    failure_of([&] { answer = agent_.await_answer(200ms); });
    return answer && !answer->empty() ? answer->front() : "";
}

}  // namespace perf_java

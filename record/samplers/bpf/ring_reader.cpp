#include "record/samplers/bpf/ring_reader.h"

#include <bpf/libbpf.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "os/error.h"

namespace perf_java {

RingReader::RingReader(int ring_fd)
    : ring_{ring_buffer__new(
                ring_fd,
                [](void* reader, void* record, size_t size) {
                    static_cast<RingReader*>(reader)->take({static_cast<const char*>(record), size});
                    return 0;
                },
                this, nullptr),
            ring_buffer__free},
      bell_{eventfd(0, EFD_CLOEXEC)} {
    Fd waits{epoll_create1(EPOLL_CLOEXEC)};
    if (!ring_ || !bell_ || !waits) {
        throw errno_error("Cannot read the BPF program's samples");
    }
    // The program wakes us only when the ring fills. Without EPOLLET, any sample in it would.
    for (const int fd : {ring_fd, bell_.get()}) {
        epoll_event event{.events = EPOLLIN | EPOLLET};
        epoll_ctl(waits.get(), EPOLL_CTL_ADD, fd, &event);
    }
    reader_ = std::jthread{[this, waits = std::move(waits)](const std::stop_token& stop) {
        // Among thousands of runnable threads this one would wait for seconds. Its work is slight, and cannot
        // wait.
        setpriority(PRIO_PROCESS, gettid(), -20);
        const std::stop_callback ring_bell{stop, [&] { eventfd_write(bell_.get(), 1); }};
        for (epoll_event event{}; !stop.stop_requested(); drain()) {
            epoll_wait(waits.get(), &event, 1, SnapshotInbox::round_time.count());
        }
    }};
}

RingReader::~RingReader() = default;

uint32_t RingReader::subscribe(SnapshotInbox& inbox) {
    const std::scoped_lock lock{mutex_};
    if (inboxes_.size() == most_subscriptions) {
        throw Error{"The BPF program has room for 1,024 JVMs", "Record the others by their pids."};
    }
    // In turn, since the last samples of one that has just ended may be in the ring yet.
    while (!inboxes_.emplace(next_subscription_ %= most_subscriptions, &inbox).second) {
        ++next_subscription_;
    }
    return next_subscription_++;
}

void RingReader::unsubscribe(uint32_t subscription) {
    const std::scoped_lock lock{mutex_};
    inboxes_.erase(subscription);
}

void RingReader::drain() {
    const std::scoped_lock lock{mutex_};
    ring_buffer__consume(ring_.get());
    for (const auto& [subscription, inbox] : inboxes_) {
        inbox->end_round();
    }
}

void RingReader::take(std::string_view record) {
    const auto& start = *reinterpret_cast<const RecordStart*>(record.data());
    lanes_.resize(std::max<size_t>(lanes_.size(), start.lane + 1));
    Snapshot& pages = lanes_[start.lane];
    if (std::exchange(pages.head.time, start.time) != start.time) {
        pages.stack.clear();
        pages.runs.clear();
        pages.chunks.clear();
    }
    if (start.is_page != 0) {
        const auto& page = *reinterpret_cast<const PageRecord*>(record.data());
        if (page.chunk != 0) {
            pages.chunks.resize(page.chunk);
            pages.chunks.back().append(page.bytes, page.size);
            return;
        }
        pages.stack.reserve(pages.stack.size() + page.bytes_left);
        return pages.append(page.address, {page.bytes, page.size});
    }
    const auto& sample = *reinterpret_cast<const ChainsRecord*>(record.data());
    if (const auto inbox = inboxes_.find(sample.subscription); inbox != inboxes_.end()) {
        pages.chunks.resize(sample.head.chunk_count);
        inbox->second->post({sample.head,
                             {sample.kernel, sample.kernel + sample.kernel_depth},
                             {sample.user, sample.user + sample.user_depth},
                             std::exchange(pages.stack, {}),
                             std::exchange(pages.runs, {}),
                             std::exchange(pages.chunks, {})});
    }
}

}  // namespace perf_java

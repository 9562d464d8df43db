#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "os/fd.h"
#include "record/samplers/bpf/shared.h"
#include "record/samplers/snapshot_inbox.h"

struct ring_buffer;

namespace perf_java {

/// A thread that empties the BPF program's ring, puts pages and samples together, and hands each snapshot to
/// its subscription.
class RingReader {
public:
    explicit RingReader(int ring_fd);
    ~RingReader();

    /// The inbox must last until `unsubscribe`. Throws if there are too many.
    uint32_t subscribe(SnapshotInbox& inbox);
    void unsubscribe(uint32_t subscription);
    /// Empties the ring now, on the caller's thread.
    void drain();

private:
    void take(std::string_view record);

    std::mutex mutex_;
    std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_;
    std::map<uint32_t, SnapshotInbox*> inboxes_;
    uint32_t next_subscription_ = 0;
    /// The pages that wait for their sample, by lane.
    std::vector<Snapshot> lanes_;
    Fd bell_;
    std::jthread reader_;
};

}  // namespace perf_java

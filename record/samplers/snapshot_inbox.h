#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "protocol/allocations.h"
#include "protocol/snapshot.h"
#include "stacks/sample_source.h"

namespace perf_java {

/// Counts some bytes towards the sum for the whole process, for as long as it lives.
class CountedBytes {
public:
    explicit CountedBytes(size_t count = 0) : count_{count} { total += count; }
    CountedBytes(const CountedBytes& other) : CountedBytes{other.count_} {}
    CountedBytes(CountedBytes&& other) noexcept : count_{std::exchange(other.count_, 0)} {}
    CountedBytes& operator=(CountedBytes other) noexcept {
        std::swap(count_, other.count_);
        return *this;
    }
    ~CountedBytes() { total -= count_; }

    static inline std::atomic<size_t> total;

private:
    size_t count_;
};

/// A sample of the BPF program's or of the agent's, out of their ring.
struct Snapshot {
    /// A run of bytes that were copied. There are several if pages between them were not in memory.
    struct Run {
        uint64_t address = 0;
        size_t size = 0;
    };

    SnapshotHead head{};
    std::vector<uint64_t> kernel_chain;
    /// Only if the stack was not copied.
    std::vector<uint64_t> user_chain;
    /// The bytes of the runs, one after the other.
    std::string stack;
    std::vector<Run> runs;
    /// As for `StackMemory::chunks`.
    std::vector<std::string> chunks;
    AllocationNote allocation;
    CountedBytes counted{};

    void append(uint64_t address, std::string_view bytes);
};

/// Carries snapshots from the thread that empties a ring to the one that records, which may be busy for
/// seconds. While the snapshots of all JVMs take over 256 MiB, or a quarter of the memory that was free, it
/// drops and counts.
class SnapshotInbox {
public:
    struct Delivery {
        std::vector<Snapshot> snapshots;
        LossRecord dropped;
        /// The ring was empty at this time.
        std::chrono::nanoseconds complete_until{};
    };

    /// How often a ring is emptied, unless it fills sooner. Code may be freed while its samples wait.
    static constexpr std::chrono::milliseconds round_time{90};

    void post(Snapshot snapshot);
    /// Wakes the taker.
    void end_round();
    /// Waits up to `timeout` for the end of a round.
    Delivery take(std::chrono::nanoseconds timeout);

private:
    std::mutex mutex_;
    std::condition_variable round_ended_;
    Delivery waiting_;

    bool has_news_ = false;
};

}  // namespace perf_java

#pragma once

#include <cstdint>

namespace perf_java {

/// The most stack that the kernel copies into a sample.
constexpr uint32_t largest_snapshot_bytes = 65528;

struct SnapshotSizes {
    uint32_t snapshot_bytes = 0;
    /// Of each CPU's ring buffer. A power of two.
    uint64_t buffer_bytes = 0;
};

/// The largest stack snapshot that loses no samples at this rate, and a buffer for it.
///
/// A sample always takes the snapshot's full size, and each CPU can deliver `frequency_hz` of them a second.
/// `lockable_bytes` is what the kernel lets the caller lock for all the buffers together.
SnapshotSizes choose_snapshot_sizes(int frequency_hz, int cpus, uint64_t lockable_bytes);

/// What the kernel lets a user without CAP_IPC_LOCK lock for perf's buffers.
uint64_t unprivileged_lockable_bytes(int cpus);

}  // namespace perf_java

#pragma once

#include "agent/core/system.h"

namespace perf_java::agent {

struct AllocationOutlet;

/// Samples the calls of malloc and its kin for one client, for as long as it lives.
class NativeMemoryJob {
public:
    NativeMemoryJob() = default;
    NativeMemoryJob(const NativeMemoryJob&) = delete;
    NativeMemoryJob& operator=(const NativeMemoryJob&) = delete;
    ~NativeMemoryJob();

    /// `file` is the client's.
    Outcome start(const Descriptor& file, const AgentRequest& request);
    /// Call it several times a second.
    void keep_up();

private:
    bool uses_hooks_ = false;
    AllocationOutlet* outlet_ = nullptr;
    Time next_drain_{};
};

}  // namespace perf_java::agent

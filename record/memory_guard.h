#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "os/cgroups.h"
#include "os/error.h"
#include "profile/profile.h"

namespace perf_java {

/// Claims the memory that a recorder takes to begin, for as long as it is beginning. Recorders of many JVMs
/// begin at once, so where the free memory does not cover them all, they take turns.
class MemoryToBegin {
public:
    /// Throws if there is too little even for one.
    MemoryToBegin();
    MemoryToBegin(const MemoryToBegin&) = delete;
    MemoryToBegin& operator=(const MemoryToBegin&) = delete;
    ~MemoryToBegin();
};

/// About how much memory a profile holds.
uint64_t bytes_of(const Profile& profile);

/// Tells a recording to end while there is still the memory to write it. Going on would cost the recording,
/// and the JVM's life too if they share a limit.
///
/// The guards of one process keep room for all their profiles, since those would all be written at once.
class MemoryGuard {
public:
    explicit MemoryGuard(std::function<Supply()> read_supply);
    MemoryGuard();
    MemoryGuard(const MemoryGuard&) = delete;
    MemoryGuard& operator=(const MemoryGuard&) = delete;
    ~MemoryGuard();

    /// Cheap to call often: it looks, and calls `profile_bytes`, the sooner the less room there is.
    bool may_go_on(const std::function<uint64_t()>& profile_bytes);
    /// Why the recording had to end.
    const std::optional<Error>& shortage() const { return shortage_; }

private:
    std::function<Supply()> read_supply_;
    std::chrono::nanoseconds next_look_{};
    uint64_t bytes_ = 0;
    std::optional<Error> shortage_;
};

}  // namespace perf_java

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "attach/find/jvm.h"

/// Each look at a live heap stops the JVM's threads. The user is told before, and for how long after.
namespace perf_java::heap {

enum class Objects : uint8_t {
    /// Those that survive a full collection, which is run for the purpose.
    reachable,
    all,
};

/// Throws for what is known to stand in the way, so that no pause is announced in vain. It sends nothing.
void refuse_unattachable(const Jvm& jvm);

/// `purpose` follows "while it".
void announce_pause(const Jvm& jvm, Objects objects, std::string_view purpose);

/// Measures the JVM's pauses from its making on.
class PauseClock {
public:
    explicit PauseClock(const Jvm& jvm);

    /// "JVM 42 was paused for 1.50 s". Without the JVM's counters, it is "at most" all the time that has
    /// passed.
    std::string sentence() const;

private:
    const Jvm& jvm_;
    std::chrono::nanoseconds start_;
    std::optional<uint64_t> paused_before_;
};

}  // namespace perf_java::heap

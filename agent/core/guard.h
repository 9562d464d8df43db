#pragma once

#include <mutex>

#include "agent/core/system.h"

/// Ends a step that cannot go on, and nothing else.
///
/// The agent has no exceptions, and may neither abort nor keep one of the JVM's threads. So each way into it
/// runs as a guarded step, and what the standard library would throw jumps back to the start of the innermost
/// one. No destructor runs on the way, which leaks the little that the step held. The jump never crosses the
/// JVM's frames, since each callback is a step of its own.
namespace perf_java::agent {

/// False if the step was abandoned.
bool run_guarded(void (*step)(const void* argument), const void* argument);

template <typename Step>
bool run_guarded(const Step& step) {
    return run_guarded([](const void* argument) { (*static_cast<const Step*>(argument))(); }, &step);
}

/// Whether this thread is doing the agent's own work. It takes no lock and no memory.
bool is_in_guarded_step();

/// Returns only outside any step, which is while the library is being loaded.
void abandon_step();

/// What a client is told of that.
Failure abandoned_job();

/// A std::lock_guard that also lets go if its step is abandoned. A step holds one at a time.
class Lock {
public:
    explicit Lock(std::mutex& mutex);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

private:
    std::mutex& mutex_;
};

}  // namespace perf_java::agent

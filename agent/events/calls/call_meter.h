#pragma once

#include <functional>

#include "agent/core/java.h"
#include "agent/events/calls/call_clock.h"
#include "agent/events/calls/count_table.h"
#include "agent/events/calls/stack_ration.h"

/// Counts and times the calls that the probes tell of. It serves one recording at a time.
namespace perf_java::agent {

/// For the agent's thread, as are the next four. False if there is no memory.
bool open_meter(const AgentRequest& request, bool has_virtual_threads);
/// Until then the probes do nothing.
void start_meter();
void close_meter();

/// Call it at each tick. While the client is behind, no call is sent by itself.
void ration_stacks(bool client_is_behind);

enum class Reading : uint8_t {
    /// What is due each second.
    regular,
    /// All that has ended, and the calls that are open.
    whole,
    /// The same after stopping the probes, so that all figures are of one moment.
    last,
};
void read_meter(JNIEnv* jni, Reading reading, const std::function<void(const AgentMessage&)>& send);

struct MeteredMethod {
    /// Its `method_hash`.
    uint16_t hash = 0;
    /// It may run in the midst of a virtual thread's switch, where JVMTI would wait for that switch for ever.
    bool may_run_in_switch = false;
};

/// Describes method `number`, from 1 to `most_instrumented_methods`, and gives the argument of its probe.
uint32_t add_to_meter(uint32_t number, const MeteredMethod& method);

/// What the probes share.
struct CallMeter {
    static constexpr int method_bits = 22;

    struct MethodEntry : MeteredMethod {
        /// Calls for which there was no memory at all.
        std::atomic<uint64_t> untimed;
    };

    /// Tells this recording's probes from those of earlier ones, which linger in calls that have not
    /// returned. It is 0 while nothing is measured. The rest may be used under a CallThread's lock while it
    /// is not.
    std::atomic<uint32_t> generation{0};
    CallClock clock;
    /// Otherwise there are no stacks and no latency classes, as for HPROF.
    bool is_detailed = true;
    uint64_t slower_than = 0;
    MethodEntry* methods = nullptr;
    ContextTree contexts;
    /// For the calls that their thread's table has no room for, with methods in place of contexts.
    struct alignas(64) SharedCounts {
        SpinLock lock;
        CountTable table{call_memory};
    };
    std::array<SharedCounts, 64> by_method;

    alignas(64) StackRation ration;
    std::atomic<bool> may_send_calls{true};
    alignas(64) std::atomic<int> slow_calls_left{0};
    std::atomic<bool> has_passed_over_slow_calls{false};
};

inline constinit CallMeter call_meter;

}  // namespace perf_java::agent

#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <unordered_map>

#include "os/outer_thread_ids.h"
#include "record/record_options.h"
#include "record/samplers/agent/agent_waits.h"
#include "record/samplers/agent/call_ledger.h"

namespace perf_java {

/// Weighs the agent's records of allocations, waits, throws or calls, and makes profiles of them. A stack
/// has the class of the event, or the method that was called, as its leaf.
///
/// A wait or a watched object stays open from its sample to its release. When a profile is taken, an open
/// wait counts up to then and goes on in the next, and an open object that a collection has passed over is
/// live, with the age that it had then.
class AgentProfile {
public:
    AgentProfile(pid_t pid, const RecordOptions& options, std::chrono::nanoseconds start);

    void handle(const AgentMessage& message);

    /// Up to the agent's last tick. Objects count as live unless they are known to be freed.
    const Profile& so_far();
    const Profile& unsettled() const { return profile_; }
    /// What `take` would give, and the calls that have not returned.
    Profile snapshot();
    Profile take();
    /// Call it before asking the agent for what is pending.
    void forget_open_calls() { calls_.forget_open_calls(); }

private:
    struct OpenSample {
        Sample sample;
        uint64_t bytes = 0;
        uint64_t objects = 0;
    };

    struct KnownMethod : StackMethod {
        /// By bytecode index.
        std::unordered_map<uint32_t, FrameId> frames;
        bool waits_for_work = false;
    };

    Profile empty_profile() const;
    FrameId frame_of(const StackSample::Call& call);
    StackId callers_of(const StackSample& sample);
    StackId stack_of(const StackSample& sample);
    /// The same that a sampler gives it.
    ThreadId thread_of(const StackSample& sample);
    void add_sample(const StackSample& sample);
    void add_allocation(const StackSample& allocation, const Sample& sample);
    void add_unsampled(const StackSample& bytes);
    void add_wait(const StackSample& wait);
    void add_call(const StackSample& call);
    void handle_calls(const AgentMessage& message);
    /// All virtual threads whose names differ only in their last number.
    ThreadId virtual_group(std::string_view name);

    /// Replaces the profile's live values with those of the open objects that were allocated before `time`.
    void count_live_objects(std::chrono::nanoseconds time);
    void complete_info();

    pid_t pid_;
    OuterThreadIds outer_ids_{pid_};
    RecordOptions options_;
    const Event& event_ = event_named(options_.event);
    std::unordered_map<uint64_t, KnownMethod> methods_;
    Profile profile_;
    std::map<uint64_t, OpenSample> open_;
    AgentWaits waits_;
    CallLedger calls_{options_, profile_};
    /// For `so_far`, the number of calls alone.
    Profile call_count_;
    /// What the agent cannot see in this JVM, which holds for every period.
    std::vector<std::string> warnings_;
    std::chrono::nanoseconds start_;
    std::chrono::nanoseconds last_tick_;
    std::optional<std::chrono::nanoseconds> collected_at_;
    /// The fraction of an object that rounding has left over so far.
    double object_remainder_ = 0.5;
};

}  // namespace perf_java

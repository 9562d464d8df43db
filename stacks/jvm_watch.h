#pragma once

#include <chrono>
#include <optional>

#include "attach/find/jvm.h"
#include "attach/load/agent_session.h"
#include "profile/profile_info.h"
#include "stacks/jvm_code.h"
#include "stacks/sample_source.h"

namespace perf_java {

/// Keeps up with one JVM's code while it is sampled: from its memory, from the agent, or from both.
class JvmWatch {
public:
    explicit JvmWatch(Jvm jvm);
    JvmWatch(const JvmWatch&) = delete;
    JvmWatch& operator=(const JvmWatch&) = delete;

    /// Each throws, and then leaves the watch as it was.
    void read_memory(Fd lent = {});
    void follow_running(Fd agent);
    /// For a JVM that waits at its start. It will also wait at its exit, until `let_go`.
    void follow_starting(Fd agent);
    /// The same for one whose memory is read. The agent tells of nothing but the exit, and so needs no JVMTI.
    /// Gives the connection, to branch from.
    const Fd& hold_starting(Fd agent);

    const Jvm& jvm() const { return jvm_; }
    void note_loaded_agent() { jvm_.agent_is_loaded = true; }
    bool reads_memory() const { return memory_.has_value(); }
    bool has_agent() const { return agent_ || exit_hold_; }
    bool sees_gc_pauses() const;
    const JavaSource& source() const { return source_; }

    /// Takes in what the agent has sent.
    void step();
    /// Samples up to this time can be named.
    std::chrono::nanoseconds complete_until() const;
    /// Makes `complete_until` the present.
    void catch_up();
    /// When the agent said that the JVM is exiting.
    std::optional<std::chrono::nanoseconds> exit_time() const { return exit_time_; }
    void let_go();

    /// Whether samples must come within milliseconds, since methods are being freed.
    bool wants_haste() { return memory_ && memory_->code().wants_haste(); }

    /// Has the sampler read names and frozen frames with each sample, if it can. Call it until the JVM has
    /// started.
    void guide(SampleSource& sampler);

    /// Adds the GC pauses and the warnings since the last call.
    void add_pauses_and_warnings(ProfileInfo& info);

private:
    std::optional<std::string> thread_name(const hotspot::NameQuestion& question);

    Jvm jvm_;
    std::optional<AgentSession> agent_;
    std::optional<AgentConnection> exit_hold_;
    std::optional<hotspot::LiveJvm> memory_;
    std::optional<JvmUnwinder> unwinder_;
    JavaSource source_;
    bool is_followed_from_start_ = false;
    std::optional<std::chrono::nanoseconds> exit_time_;
    std::chrono::nanoseconds next_forgetting_{};
    bool has_guided_ = false;
    int tries_to_guide_ = 0;
    std::vector<std::string> warnings_;
};

}  // namespace perf_java

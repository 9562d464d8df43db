#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <string>
#include <vector>

#include "attach/load/agent_connection.h"
#include "jit/code_records.h"

namespace perf_java {

struct AgentSessionOptions {
    /// The timeline gets only the code that is compiled from now on, and the JVM need not list the rest.
    bool only_new_code = false;
    /// An exiting JVM waits, 3 s at most, until `close`. So its memory can still be read.
    bool hold_at_exit = false;
};

/// What a recorder learns from the agent while perf samples: code, thread names and GC pauses.
/// The agent goes idle when the session ends, however it ends.
class AgentSession {
public:
    /// Sends the request, which lets a JVM that waits at start-up run on. Does not wait for the answer.
    explicit AgentSession(Fd connection, const AgentSessionOptions& options = {});
    AgentSession(const AgentSession&) = delete;
    AgentSession& operator=(const AgentSession&) = delete;

    /// Waits until the timeline has all the code that is there. Throws the agent's error, or after `timeout`.
    /// Returns early if the JVM ends.
    void wait_until_ready(std::chrono::nanoseconds timeout) { connection_.await_answer(timeout); }

    /// Takes in what has arrived, and never waits. False once the JVM is exiting or gone, or the session is
    /// closed. Throws only if the agent refused the request.
    bool pump();
    /// Waits, `timeout` at most, until the session is complete up to the time of the call. That takes about a
    /// quarter of a second. Call it after perf has stopped and before the last samples are named.
    void catch_up(std::chrono::nanoseconds timeout = std::chrono::seconds{5});
    /// Whether the agent hung up with no word of an exit.
    bool was_cut() const { return connection_.was_cut(); }
    /// Idles the agent, and lets a JVM that is held at its exit go. All that was learnt stays.
    void close() { connection_.close(); }

    /// Samples up to this time can be named. It lags the clock by about 0.3 s, and is the largest time once
    /// `pump` has given false. It stands still while the JVM is stopped.
    std::chrono::nanoseconds complete_until() const;

    /// Its address never changes. Call `forget_before` on it in a long recording.
    CodeTimeline& timeline() { return timeline_; }
    /// The Java thread's full name, or empty. `tid` is the id that the JVM sees, which in a container is the
    /// last number of NSpid in /proc/PID/task/TID/status. An ended thread's name is kept for a minute.
    std::string thread_name(pid_t tid) const;
    /// The pauses since the last call.
    std::vector<GcPause> take_gc_pauses() { return std::exchange(pauses_, {}); }
    /// One line each on what is missing, since the last call.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

private:
    void handle(const AgentMessage& message);
    void forget_ended_threads();

    AgentConnection connection_;
    CodeDecoder decoder_;
    CodeTimeline timeline_;
    std::chrono::nanoseconds last_tick_{};
    std::unordered_map<pid_t, ThreadName> threads_;
    std::deque<ThreadName> ended_threads_;
    std::vector<GcPause> pauses_;
    std::vector<std::string> warnings_;
    Topics warned_of_;
};

}  // namespace perf_java

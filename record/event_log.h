#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "attach/load/agent_connection.h"

/// The log that `perf-java trace` prints. docs/events.md has its lines and fields.
namespace perf_java {

struct LogOptions {
    /// The start and the end of the JVM.
    bool jvm = true;
    Topics topics{Topic::threads, Topic::gc, Topic::classes, Topic::compilations};
    bool json = false;
    /// The time that counts as 0.
    std::chrono::nanoseconds origin{};
};

/// Takes a list such as "gc,thread" into `options`. Throws UsageError.
void choose_log_events(std::string_view list, LogOptions& options);

/// One JVM's events, as lines in the order of their times.
class EventLog {
public:
    /// Returns once the agent is logging. `is_starting` tells a JVM that waits at its start from one that
    /// ran.
    EventLog(Fd connection, pid_t pid, bool is_starting, const LogOptions& options);
    EventLog(const EventLog&) = delete;
    EventLog& operator=(const EventLog&) = delete;

    /// The lines that have become complete. Never waits.
    std::string take_lines();
    /// The rest, up to now.
    std::string finish();

    /// False once the last line has been given.
    bool is_open() const { return connection_.fd() >= 0; }
    int fd() const { return connection_.fd(); }

private:
    struct Line {
        std::chrono::nanoseconds time;
        std::string text;
    };
    /// Each is a name, and a value as JSON has it.
    using Details = std::vector<std::pair<std::string_view, std::string>>;

    void handle(const AgentMessage& message);
    void add(std::chrono::nanoseconds time, std::string_view event, const std::string& words,
             const Details& details);
    void complete_batch();

    pid_t pid_;
    LogOptions options_;
    /// The agent sends each kind apart, and then a tick.
    std::vector<Line> batch_;
    std::chrono::nanoseconds last_tick_{};
    std::string lines_;
    AgentConnection connection_;
};

}  // namespace perf_java

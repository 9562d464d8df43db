#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"

namespace perf_java {

/// The user's command, forked but held back, so that perf can be attached before its first instruction.
///
/// Once released it is the user's: it shares our terminal, and neither our end nor this object's harms it.
class HeldCommand {
public:
    /// `java_tool_options` go after any that JAVA_TOOL_OPTIONS has.
    HeldCommand(const std::vector<std::string>& command, const std::string& java_tool_options);
    HeldCommand(const HeldCommand&) = delete;
    HeldCommand& operator=(const HeldCommand&) = delete;
    ~HeldCommand();

    pid_t pid() const { return pid_; }
    /// Throws if the program cannot be run.
    void release();
    bool has_ended() { return reap(false).has_value(); }
    /// Gives the command a stop request that came to us alone. One from the terminal has reached it already.
    void pass_on_stop_request();
    /// The exit status as a shell gives it. Passes on stop requests while it waits.
    int wait();

private:
    std::optional<int> reap(bool blocks);

    std::string program_;
    pid_t pid_ = -1;
    Fd gate_;
    /// Each event's thread asks whether it has ended.
    std::mutex status_mutex_;
    std::optional<int> status_;
    unsigned requests_passed_on_ = 0;
};

}  // namespace perf_java

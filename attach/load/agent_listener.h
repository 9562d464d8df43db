#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "os/fd.h"

namespace perf_java {

/// A JVM that is starting. It waits, 5 s at most, for a request on `connection`, and otherwise runs on
/// untouched. It does so at once if the connection is closed. libjvm is mapped but not yet initialised.
struct StartingJvm {
    pid_t pid = 0;
    Fd connection;

    /// Gives the connection away, after a note on the lasting cost of JVMTI.
    Fd connection_for_jvmti();
};

/// The socket on which the JVMs of a command report as they start. It is removed with this object.
class AgentListener {
public:
    AgentListener();
    AgentListener(const AgentListener&) = delete;
    AgentListener& operator=(const AgentListener&) = delete;
    ~AgentListener();

    /// What to add to JAVA_TOOL_OPTIONS. The agent takes the right to see exceptions by itself, if the
    /// request asks for them.
    std::string tool_option() const;

    /// The next JVM, if one comes within `timeout`. Another user's process is turned away, unless it descends
    /// from this one.
    std::optional<StartingJvm> accept(std::chrono::nanoseconds timeout = {});
    /// For poll.
    int fd() const { return socket_.get(); }

private:
    std::string agent_;
    std::string path_;
    Fd socket_;
};

}  // namespace perf_java

#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "attach/find/jvm.h"
#include "attach/load/burden.h"
#include "attach/load/deadline.h"
#include "os/error.h"
#include "os/fd.h"

/// What we ask of a JVM through HotSpot's attach mechanism. Several threads may call these at once.
namespace perf_java {

/// A JVM may hold the agent of an earlier release. That one follows, or holds what was granted at start-up,
/// but may not know a newer request.
enum class AgentCopy : uint8_t { first, own };

/// Loads the agent, unless it is loaded, and gives a new connection to it on which nothing has been read or
/// written. The socket blocks, and its peer is the JVM. Closing it ends whatever was asked on it.
///
/// It refuses a JVM that cannot bear the job, and prints a note before the first job that has a lasting cost.
Fd connect_agent(const Jvm& jvm, AttachJob job, const Deadline& deadline = Deadline{default_attach_timeout},
                 AgentCopy copy = AgentCopy::first);
/// The same with `AgentCopy::own`.
Fd connect_own_agent(const Jvm& jvm, AttachJob job = AttachJob::watch);

/// Runs a diagnostic command, such as "Compiler.perfmap", and gives what it printed.
std::string run_jcmd(const Jvm& jvm, const std::string& command, const Deadline& deadline);

/// What is known to stand in the way of attaching, found without trying.
std::optional<Error> attach_obstacle(const Jvm& jvm);
/// The same for `connect_agent`, which also needs the JVM to accept agents.
std::optional<Error> agent_obstacle(const Jvm& jvm);

/// What the attach listener answers: a line with a status, then text (PosixAttachOperation::complete).
struct AttachReply {
    int status = 0;
    std::string text;
};

/// One request that may keep the JVM busy for minutes, such as a heap dump.
class LongRequest {
public:
    /// Connects, and asks nothing yet.
    explicit LongRequest(const Jvm& jvm);

    /// The JVM closes its end when it is done.
    int socket() const { return socket_.get(); }
    /// Takes a command and its arguments. There is no time-out, but `while_waiting` is called twenty times a
    /// second, and may throw.
    AttachReply ask(const std::array<std::string, 4>& words,
                    const std::function<void()>& while_waiting) const;

private:
    const Jvm& jvm_;
    Fd socket_;
};

/// The start of what a JVM said, on one line.
std::string excerpt_of(std::string_view text);

/// Nothing if the bytes are no reply.
std::optional<AttachReply> parse_attach_reply(std::string_view bytes);

/// What Agent_OnAttach returned, from the reply to `load`. Nothing if the library was not loaded, which
/// JDK 21 and later tell with a status of 0. JDK 8 gives the bare number, and later JDKs put "return code: "
/// before it (invoke_Agent_OnAttach in prims/jvmtiAgent.cpp).
std::optional<int> agent_return_code(const AttachReply& reply);

}  // namespace perf_java

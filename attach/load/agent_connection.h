#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"
#include "protocol/messages.h"

namespace perf_java {

/// A second connection to the agent at the other end of `connection`, without attaching again. A JVM that
/// waits at its start serves the request that `begin` sends on it before it goes on.
void branch_connection(const Fd& connection, const std::function<void(Fd branch)>& begin);

/// The client's end of a connection to the agent. Sessions, requests and event recordings are built on it.
class AgentConnection {
public:
    /// Gets every message that is no answer. A Record's bytes are good during the call only.
    using Handler = std::function<void(const AgentMessage&)>;

    explicit AgentConnection(Fd socket, Handler handler = {});

    /// The agent gets a copy of `descriptor`, if there is one.
    void send(const AgentRequest& request, const Fd& descriptor = {});
    /// Handles what has arrived, after waiting `timeout` at most for the first of it. Throws the agent's
    /// error.
    void receive(std::chrono::nanoseconds timeout = {});
    /// Receives until every request has its answer, and gives the last. Gives nothing if the JVM ends first,
    /// and throws after `timeout`.
    std::optional<std::vector<std::string>> await_answer(std::chrono::nanoseconds timeout);

    bool is_awaiting() const { return unanswered_ > 0; }
    /// False once the JVM has said that it is exiting, or either end has closed the connection.
    bool is_open() const { return socket_ && !has_exited_ && !has_hung_up_; }
    /// Whether the agent's end was closed with no word of an exit, as when the JVM is killed.
    bool was_cut() const { return has_hung_up_ && !has_exited_; }
    /// The descriptor that came last, if any did.
    Fd take_descriptor() { return std::move(passed_); }
    void close() { socket_.close(); }
    const Fd& socket() const { return socket_; }
    int fd() const { return socket_.get(); }

private:
    ssize_t receive_into(std::span<char> buffer);
    void handle(AgentMessage message);

    Fd socket_;
    Fd passed_;
    Handler handler_;
    std::string input_;
    std::vector<std::string> answer_;
    int unanswered_ = 0;
    bool has_exited_ = false;
    bool has_hung_up_ = false;
};

}  // namespace perf_java

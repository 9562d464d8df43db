#pragma once

#include <optional>
#include <span>
#include <string>

#include "agent/mailbox.h"
#include "jit/code_records.h"

namespace perf_java::agent {

std::string error_record(const Failure& failure);

/// The agent's end of one connection. It never waits. A client that reads too slowly loses samples, which are
/// counted, and in the end its connection.
class Client {
public:
    explicit Client(Descriptor socket) : socket_{std::move(socket)} {}

    int fd() const { return socket_.get(); }
    bool is_open() const { return static_cast<bool>(socket_); }
    bool has_output() const { return sent_ < output_.size(); }

    /// Notices that the connection has been closed. A request that makes no sense gets its error here.
    std::optional<AgentRequest> next_request();
    void answer(std::span<const std::string> texts = {});
    void refuse(const Failure& failure) { send(error_record(failure)); }

    void send(std::string_view records) { output_ += records; }
    /// Sends what the subscriber of `topic` should see of `mail`.
    void deliver(Topic topic, const Mail& mail);
    void send_code(const CodeEvent& event);
    /// Writes as much as the socket takes.
    void flush();

    /// No topics until it has subscribed.
    AgentRequest subscription;

private:
    size_t backlog() const { return output_.size() - sent_; }
    uint64_t send_essentials(std::string_view records);

    Descriptor socket_;
    std::string input_;
    std::string output_;
    size_t sent_ = 0;
    CodeEncoder encoder_;
};

}  // namespace perf_java::agent

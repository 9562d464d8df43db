#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "agent/core/mailbox.h"
#include "agent/events/calls/call_job.h"
#include "agent/events/native/native_memory.h"
#include "agent/events/thread_timers.h"

namespace perf_java::agent {

/// The agent's end of one connection. A client that reads too slowly loses samples, which are
/// counted, and in the end its connection.
class Client {
public:
    explicit Client(Descriptor socket) : socket_{std::move(socket)} {}

    int fd() const { return socket_.get(); }
    bool is_open() const { return static_cast<bool>(socket_); }
    bool has_output() const { return sent_ < output_.size(); }
    bool is_behind() const;

    /// Notices that the connection has been closed. A request that makes no sense gets its error here.
    std::optional<AgentRequest> next_request();
    /// The descriptor that came last, if any did.
    Descriptor take_descriptor() { return std::move(passed_); }
    void answer(std::span<const std::string> texts = {});
    /// Passes a copy of the descriptor along. False, with errno set, if the answer cannot be sent at once.
    bool answer_with(const Descriptor& descriptor);
    void send(const AgentMessage& message) { output_ += encode_message(message); }
    /// Sends what the subscriber of `topic` should see of `mail`.
    void deliver(Topic topic, const Mail& mail);
    /// For a list of all code, which can be far larger than any backlog. So this alone waits for the reader,
    /// and hangs up on one that takes nothing for 10 s.
    void send_listed_code(const CodeEvent& event);
    /// Writes as much as the socket takes.
    void flush();

    /// No topics until it has subscribed.
    AgentRequest subscription;
    /// Null unless it samples.
    std::unique_ptr<ThreadTimers> timers;
    std::unique_ptr<NativeMemoryJob> native_memory;
    std::unique_ptr<CallJob> calls;

private:
    size_t backlog() const { return output_.size() - sent_; }
    /// Gives the count of the other records, which are dropped.
    uint64_t send_essentials(std::string_view records);

    Descriptor socket_;
    std::string input_;
    Descriptor passed_;
    std::string output_;
    size_t sent_ = 0;
    /// With small tables, since they take the JVM's memory.
    CodeEncoder encoder_{4096};
};

}  // namespace perf_java::agent

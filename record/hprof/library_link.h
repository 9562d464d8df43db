#pragma once

#include <functional>
#include <thread>

#include "os/fd.h"
#include "protocol/hprof_messages.h"

namespace perf_java::hprof {

/// The server's end of the socket for messages.
class LibraryLink {
public:
    explicit LibraryLink(Fd socket) : socket_{std::move(socket)} {}

    /// Handles what has arrived, after waiting `timeout` at most for the first of it.
    void receive(std::chrono::nanoseconds timeout, const std::function<void(Message)>& handle);
    /// False once the library has hung up, or the JVM has gone.
    bool is_open() const { return is_open_; }

    /// Sends a Pulse each second until the next reply.
    void keep_waiting();
    /// A library that has gone is no error.
    void reply(const Reply& reply);

private:
    Fd socket_;
    std::string input_;
    bool is_open_ = true;
    std::jthread pulse_;
};

}  // namespace perf_java::hprof

#pragma once

#include <sys/socket.h>

#include <string>

#include "os/error.h"
#include "os/fd.h"
#include "protocol/messages.h"

namespace perf_java::test {

using namespace std::chrono_literals;

inline std::string tick_at(std::chrono::nanoseconds time) {
    return Fields{}.time(time).as(RecordType::tick);
}

inline const std::string empty_answer = Fields{}.number(0).as(RecordType::done);

/// The agent's end of a connection, which says what a test tells it to.
class FakeAgent {
public:
    explicit FakeAgent(const std::string& first_words = empty_answer) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
            throw errno_error("Cannot make a pair of sockets");
        }
        own_end_ = Fd{ends[0]};
        other_end_ = Fd{ends[1]};
        say(first_words);
    }

    Fd connection() { return std::move(other_end_); }
    void say(const std::string& records) const { write_all(own_end_.get(), records, "a socket"); }
    void hang_up() { own_end_.close(); }

private:
    Fd own_end_;
    Fd other_end_;
};

}  // namespace perf_java::test

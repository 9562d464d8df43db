#include "attach/load/agent_connection.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "attach/load/deliver_agent.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr size_t largest_agent_record = size_t{1} << 30;
/// The JVM's user can announce any size, so more than this is allocated only as the bytes arrive.
constexpr uint64_t largest_reservation = uint64_t{64} << 20;
/// A busy agent must not keep its client from other work.
constexpr int most_reads_at_once = 256;

/// If the agent has hung up, reading finds that out, and its reason too.
void send_request(const Fd& socket, const AgentRequest& request, const Fd& descriptor) {
    std::string record = encode_request(request);
    iovec bytes{record.data(), record.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &bytes, .msg_iovlen = 1};
    if (const int number = descriptor.get(); descriptor) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        *CMSG_FIRSTHDR(&message) = {
            .cmsg_len = CMSG_LEN(sizeof number), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &number, sizeof number);
    }
    if (TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message, MSG_NOSIGNAL)) < 0 && socket && errno != EPIPE &&
        errno != ECONNRESET) {
        throw errno_error("Cannot write to the agent");
    }
}

}  // namespace

void branch_connection(const Fd& connection, const std::function<void(Fd branch)>& begin) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw errno_error("Cannot make a connection to the agent");
    }
    const Fd theirs{ends[1]};
    begin(Fd{ends[0]});
    send_request(connection, {.verb = Verb::branch}, theirs);
}

AgentConnection::AgentConnection(Fd socket, Handler handler)
    : socket_{std::move(socket)}, handler_{std::move(handler)} {}

void AgentConnection::send(const AgentRequest& request, const Fd& descriptor) {
    ++unanswered_;
    send_request(socket_, request, descriptor);
}

ssize_t AgentConnection::receive_into(std::span<char> buffer) {
    iovec bytes{buffer.data(), buffer.size()};
    // With room for one descriptor only, the kernel closes any others.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &bytes,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = CMSG_LEN(sizeof(int))};
    const ssize_t size =
        TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
        rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int))) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights), sizeof number);
        passed_ = Fd{number};
    }
    return size;
}

void AgentConnection::receive(std::chrono::nanoseconds timeout) {
    if (!is_open() || !wait_readable(socket_.get(), timeout)) {
        return;
    }
    std::array<char, 65536> buffer;
    for (int reads = 0; reads < most_reads_at_once; ++reads) {
        const ssize_t size = receive_into(buffer);
        if (size <= 0) {
            has_hung_up_ = size == 0 || errno != EAGAIN;
            break;
        }
        input_.append(buffer.data(), size);
        // Growing step by step would copy a map several times.
        input_.reserve(std::min(announced_size(input_), largest_reservation) + 16);
    }
    std::string bytes = std::exchange(input_, {});
    std::string_view rest = bytes;
    while (const auto record = take_record(rest)) {
        handle(decode_message(*record));
    }
    input_ = std::move(bytes.erase(0, bytes.size() - rest.size()));
    if (input_.size() > largest_agent_record) {
        close();
        throw Error{"The agent sent a message of over 1 GiB", "Leave out the unfold options."};
    }
}

void AgentConnection::handle(AgentMessage message) {
    has_exited_ |= std::holds_alternative<JvmExit>(message);
    if (auto* failure = std::get_if<AgentFailure>(&message)) {
        close();
        if (const size_t mark = failure->fix.find(agent_path_mark); mark != std::string::npos) {
            if (const std::optional<std::string> installed = installed_agent()) {
                failure->fix.replace(mark, agent_path_mark.size(), shell_word(*installed));
            } else {
                failure->fix += " `perf-java extract /PATH/TO` writes that library.";
            }
        }
        throw Error{failure->cause, failure->fix};
    }
    if (auto* answer = std::get_if<Answer>(&message)) {
        --unanswered_;
        answer_ = std::move(answer->texts);
    } else if (handler_) {
        handler_(message);
    }
}

std::optional<std::vector<std::string>> AgentConnection::await_answer(std::chrono::nanoseconds timeout) {
    const auto deadline = monotonic_now() + timeout;
    while (unanswered_ > 0) {
        if (!is_open()) {
            return std::nullopt;
        }
        if (monotonic_now() >= deadline) {
            throw Error{fmt::format("The agent did not answer within {:.3g} s", in_seconds(timeout)),
                        "The JVM may be stopped, held by a debugger or in a long pause. Try again."};
        }
        receive(deadline - monotonic_now());
    }
    return std::move(answer_);
}

}  // namespace perf_java

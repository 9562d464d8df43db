#include "agent/core/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace perf_java::agent {
namespace {

constexpr size_t largest_request = 1 << 16;
constexpr size_t backlog_that_drops = 4 << 20;
constexpr size_t backlog_that_disconnects = 16 << 20;
constexpr size_t backlog_that_holds_a_list = 16 << 10;
constexpr std::chrono::seconds longest_wait_for_reader{10};

/// Whether later records, or those sent before, would be misread without it.
bool is_essential(RecordType type) {
    return type == RecordType::stack_method || type == RecordType::forget_stack_methods ||
           type == RecordType::release || type == RecordType::collected;
}

}  // namespace

std::optional<AgentRequest> Client::next_request() {
    char buffer[4096];
    iovec bytes{buffer, sizeof buffer};
    // With room for one descriptor only, the kernel closes any others.
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    msghdr message{
        .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = CMSG_LEN(sizeof(int))};
    const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(fd(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
        rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(rights), sizeof number);
        passed_ = Descriptor{number};
    }
    if (size == 0 || (size < 0 && errno != EAGAIN) || input_.size() > largest_request) {
        socket_ = {};
        return std::nullopt;
    }
    input_.append(buffer, std::max<ssize_t>(size, 0));
    std::string_view rest = input_;
    const std::optional<Record> record = take_record(rest);
    if (!record) {
        return std::nullopt;
    }
    std::optional<AgentRequest> request = decode_request(*record);
    input_.erase(0, input_.size() - rest.size());
    if (!request) {
        send(Failure{AgentStatus::bad_option, "The agent in this JVM does not understand the request",
                     "Use the perf-java that came with that libperfmap.so."});
    }
    return request;
}

bool Client::is_behind() const {
    return backlog() > backlog_that_drops;
}

void Client::answer(std::span<const std::string> texts) {
    append_texts(RecordType::done, texts, output_);
}

bool Client::answer_with(const Descriptor& descriptor) {
    if (flush(); has_output()) {
        errno = EAGAIN;
        return false;
    }
    std::string record;
    append_texts(RecordType::done, {}, record);
    iovec bytes{record.data(), record.size()};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    const msghdr message{
        .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int number = descriptor.get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
    return TEMP_FAILURE_RETRY(sendmsg(fd(), &message, MSG_DONTWAIT | MSG_NOSIGNAL)) == std::ssize(record);
}

uint64_t Client::send_essentials(std::string_view records) {
    uint64_t dropped = 0;
    std::string_view before = records;
    while (const std::optional<Record> record = take_record(records)) {
        if (is_essential(record->type)) {
            output_ += before.substr(0, before.size() - records.size());
        } else {
            ++dropped;
        }
        before = records;
    }
    return dropped;
}

void Client::deliver(Topic topic, const Mail& mail) {
    if (backlog() > backlog_that_disconnects) {
        socket_ = {};
        return;
    }
    uint64_t dropped = topic != Topic::calls ? mail.dropped : 0;
    // A call that was sent is in no count. Its job sends no more to a client that is behind.
    if (is_behind() && topic != Topic::calls) {
        dropped += send_essentials(mail.records);
    } else {
        output_ += mail.records;
    }
    for (const CodeEvent& event : mail.code) {
        if (topic == Topic::code) {
            event.encode(encoder_, output_);
        } else if (const Code& code = event.code; !code.is_stub()) {
            const Method& method = *code.methods[0];
            send(Compilation{event.time, code.start, code.size, method.class_signature, method.name,
                             method.signature, code.methods.size() - 1});
        }
    }
    if (dropped != 0) {
        send(Dropped{topic, dropped});
    }
}

void Client::send_listed_code(const CodeEvent& event) {
    if (!is_open()) {
        return;
    }
    event.encode(encoder_, output_);
    while (is_open() && backlog() > backlog_that_holds_a_list) {
        flush();
        if (backlog() > backlog_that_holds_a_list &&
            !wait_until_ready({fd(), POLLOUT}, now() + longest_wait_for_reader)) {
            socket_ = {};
        }
    }
}

void Client::flush() {
    while (has_output()) {
        const ssize_t size =
            TEMP_FAILURE_RETRY(::send(fd(), output_.data() + sent_, backlog(), MSG_DONTWAIT | MSG_NOSIGNAL));
        if (size < 0) {
            if (errno != EAGAIN) {
                socket_ = {};
            }
            break;
        }
        sent_ += size;
    }
    if (sent_ > backlog() && (backlog() == 0 || sent_ > backlog_that_drops / 2)) {
        std::string{output_, sent_}.swap(output_);
        sent_ = 0;
    }
}

}  // namespace perf_java::agent

#include "agent/hprof/heap_link.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace perf_java::agent {

HeapLink::HeapLink(Descriptor socket) : socket_{std::move(socket)} {
    pending_.reserve(32 << 10);
}

void HeapLink::send_records(std::string_view records) {
    if (pending_.size() + records.size() > pending_.capacity()) {
        flush();
        write(records);
    } else {
        pending_ += records;
    }
}

void HeapLink::flush() {
    write(pending_);
    pending_.clear();
}

// The seconds are counted and not read from a clock, so that a frozen container can go on when it thaws.
bool HeapLink::await(short events) {
    constexpr int most_silent_seconds = 30;
    for (int second = 0; is_open_ && second < most_silent_seconds; ++second) {
        if (wait_until_ready({socket_.get(), events}, now() + std::chrono::seconds{1})) {
            return true;
        }
    }
    is_open_ = false;
    shutdown(socket_.get(), SHUT_RDWR);
    return false;
}

void HeapLink::write(std::string_view bytes) {
    while (!bytes.empty() && await(POLLOUT)) {
        const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        is_open_ = sent >= 0 || errno == EINTR || errno == EAGAIN;
        bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    }
}

std::string HeapLink::ask_for_folder(const hprof::FolderWanted& request) {
    send(request);
    flush();
    for (std::string received; await(POLLIN);) {
        std::array<char, 512> buffer{};
        const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
        is_open_ = size > 0 || (size < 0 && errno == EINTR);
        received.append(buffer.data(), std::max<ssize_t>(size, 0));
        std::string_view stream = received;
        if (const std::optional<Record> record = take_record(stream)) {
            const std::optional<hprof::HeapMessage> answer = hprof::decode_heap_message(*record);
            const auto* folder = answer ? std::get_if<hprof::FolderGiven>(&*answer) : nullptr;
            return folder != nullptr ? folder->path : "";
        }
    }
    return {};
}

}  // namespace perf_java::agent

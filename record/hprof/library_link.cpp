#include "record/hprof/library_link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <condition_variable>

#include "os/error.h"

namespace perf_java::hprof {

void LibraryLink::receive(std::chrono::nanoseconds timeout, const std::function<void(Message)>& handle) {
    // More than the socket holds, and yet an end for a library that never pauses.
    constexpr int most_reads = 16;
    std::array<char, 65536> buffer;
    wait_readable(socket_.get(), timeout);
    for (int reads = 0; reads < most_reads; ++reads) {
        const ssize_t size =
            TEMP_FAILURE_RETRY(recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT));
        if (size <= 0) {
            is_open_ = size < 0 && errno == EAGAIN;
            break;
        }
        input_.append(buffer.data(), size);
    }
    std::string_view rest = input_;
    while (const std::optional<Record> record = take_record(rest)) {
        std::optional<Message> message = decode(*record);
        if (!message) {
            throw Error{"libhprof.so has sent a damaged message", "Install perf-java again."};
        }
        handle(std::move(*message));
    }
    input_.erase(0, input_.size() - rest.size());
}

void LibraryLink::keep_waiting() {
    pulse_ = std::jthread{[this](const std::stop_token& stop) {
        const std::string pulse = encode(Pulse{});
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any stopping;
        while (
            !stopping.wait_for(lock, stop, std::chrono::seconds{1}, [&] { return stop.stop_requested(); })) {
            send(socket_.get(), pulse.data(), pulse.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        }
    }};
}

void LibraryLink::reply(const Reply& reply) {
    pulse_ = {};
    failure_of([&] { write_all(socket_.get(), encode(reply), "libhprof.so"); });
}

}  // namespace perf_java::hprof

#include "agent/hprof/server_link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "agent/core/guard.h"

namespace perf_java::agent {
namespace {

constexpr size_t largest_backlog = 4 << 20;
/// The seconds are counted and not read from a clock, so that a frozen container can go on when it thaws.
constexpr int most_silent_seconds = 30;

struct ServerLink {
    /// It is never closed, since any thread may be about to use its number.
    Descriptor socket;
    std::string input;

    std::mutex mutex;
    std::string backlog;
    uint64_t dropped = 0;
};

ServerLink& server_link = immortal<ServerLink>();

/// Needs the lock. False if the server has gone.
bool send_backlog() {
    std::string& backlog = server_link.backlog;
    const ssize_t size = TEMP_FAILURE_RETRY(
        send(server_link.socket.get(), backlog.data(), backlog.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
    if (size < 0) {
        return errno != EPIPE && errno != ECONNRESET;
    }
    backlog.erase(0, size);
    return true;
}

bool await_socket(short events) {
    for (int second = 0; second < most_silent_seconds; ++second) {
        if (wait_until_ready({server_link.socket.get(), events}, now() + std::chrono::seconds{1})) {
            return true;
        }
    }
    return false;
}

/// Never waits. False if there was nothing to read.
bool read_from_server() {
    char buffer[4096];
    const ssize_t size =
        TEMP_FAILURE_RETRY(recv(server_link.socket.get(), buffer, sizeof buffer, MSG_DONTWAIT));
    server_link.input.append(buffer, std::max<ssize_t>(size, 0));
    return size > 0;
}

std::optional<hprof::Reply> take_reply() {
    std::optional<hprof::Reply> reply;
    std::string_view rest = server_link.input;
    for (std::optional<Record> record; !reply && (record = take_record(rest));) {
        std::optional<hprof::Message> message = hprof::decode(*record);
        if (auto* found = message ? std::get_if<hprof::Reply>(&*message) : nullptr) {
            reply = std::move(*found);
        }
    }
    server_link.input.erase(0, server_link.input.size() - rest.size());
    return reply;
}

}  // namespace

void open_link(Descriptor socket) {
    server_link.socket = std::move(socket);
}

bool post_to_server(const hprof::Message& message) {
    const std::string record = hprof::encode(message);
    const Lock lock{server_link.mutex};
    if (server_link.backlog.size() < largest_backlog) {
        server_link.backlog += record;
    } else {
        ++server_link.dropped;
    }
    return send_backlog();
}

uint64_t take_dropped_posts() {
    const Lock lock{server_link.mutex};
    return std::exchange(server_link.dropped, 0);
}

bool send_to_server(const hprof::Message& message) {
    // The socket's order is the backlog's. Other threads may go on adding to that, so it need never be empty.
    std::string record = hprof::encode(message);
    size_t unsent = SIZE_MAX;
    do {
        const Lock lock{server_link.mutex};
        std::string& backlog = server_link.backlog;
        backlog += std::exchange(record, {});
        const size_t before = backlog.size();
        if (!send_backlog()) {
            return false;
        }
        unsent = std::min(unsent, before);
        if (before - backlog.size() >= unsent) {
            return true;
        }
        unsent -= before - backlog.size();
    } while (await_socket(POLLOUT));
    return false;
}

std::optional<hprof::Reply> await_reply() {
    std::optional<hprof::Reply> reply = take_reply();
    while (!reply && await_socket(POLLIN) && read_from_server()) {
        reply = take_reply();
    }
    return reply;
}

std::optional<hprof::Reply> close_link() {
    while (read_from_server()) {
    }
    shutdown(server_link.socket.get(), SHUT_RDWR);
    {
        const Lock lock{server_link.mutex};
        std::string{}.swap(server_link.backlog);
    }
    return take_reply();
}

}  // namespace perf_java::agent

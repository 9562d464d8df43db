#pragma once

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <span>

#include "os/error.h"
#include "os/fd.h"

namespace perf_java::test {

/// An HTTP server on a free port of loopback, which the test drives one request at a time.
class MockServer {
public:
    /// Dropping it without an answer closes the connection.
    struct Request {
        Fd connection;
        std::string head;
        std::string body;

        void answer(int code, std::string_view text = {}) const {
            write_all(connection.get(),
                      fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}", code, text.size(), text),
                      "curl");
        }
    };

    MockServer() {
        auto* const name = reinterpret_cast<sockaddr*>(&address_);
        socklen_t size = sizeof address_;
        if (bind(socket_.get(), name, size) != 0 || listen(socket_.get(), 64) != 0 ||
            getsockname(socket_.get(), name, &size) != 0) {
            throw errno_error("Cannot listen on loopback");
        }
    }

    std::string url() const { return fmt::format("http://127.0.0.1:{}", ntohs(address_.sin_port)); }

    Request take() const {
        if (!wait_readable(socket_.get(), std::chrono::seconds{90})) {
            throw Error{"No request came"};
        }
        Request request{Fd{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}};
        while (!request.head.ends_with("\r\n\r\n")) {
            request.head += '\0';
            read_all(request, std::span{request.head}.last(1));
        }
        const std::string key = "Content-Length: ";
        request.body.resize(std::stoul(request.head.substr(request.head.find(key) + key.size())));
        read_all(request, request.body);
        return request;
    }

private:
    static void read_all(const Request& request, std::span<char> bytes) {
        while (!bytes.empty()) {
            const size_t count = read_some(request.connection.get(), bytes, "curl");
            if (count == 0) {
                throw Error{"The request was cut"};
            }
            bytes = bytes.subspan(count);
        }
    }

    Fd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

}  // namespace perf_java::test

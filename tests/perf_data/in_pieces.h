#pragma once

#include <sys/socket.h>

#include <future>

#include "formats/input.h"
#include "os/error.h"

namespace perf_java::test {

/// What `read` makes of an input whose bytes arrive `piece_size` at a time, as on a pipe.
template <typename Read>
auto read_in_pieces(std::string_view bytes, size_t piece_size, const std::string& name, const Read& read) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        throw errno_error("Cannot make a pair of sockets");
    }
    const auto writing = std::async(std::launch::async, [&] {
        const Fd end{ends[1]};
        for (size_t at = 0, size = std::min<size_t>(piece_size, 1 << 15); at < bytes.size(); at += size) {
            send(end.get(), bytes.data() + at, std::min(size, bytes.size() - at), MSG_NOSIGNAL);
        }
    });
    Input input{Fd{ends[0]}, name};
    return read(input);
}

}  // namespace perf_java::test

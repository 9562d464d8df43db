#include "os/fd.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/clock.h"
#include "os/error.h"

namespace perf_java {

void Fd::close() noexcept {
    if (fd_ >= 0) {
        const int saved_errno = errno;
        ::close(std::exchange(fd_, -1));
        errno = saved_errno;
    }
}

Fd open_file(const std::string& path, int flags, mode_t mode) {
    Fd fd{open(path.c_str(), flags | O_CLOEXEC, mode)};
    if (!fd) {
        throw errno_error(fmt::format("Cannot open {}", path));
    }
    return fd;
}

Fd temporary_file() {
    const char* folder = std::getenv("TMPDIR");
    std::string path =
        fmt::format("{}/perf-java-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    Fd file{mkostemp(path.data(), O_CLOEXEC)};
    if (!file) {
        throw errno_error(
            fmt::format("Cannot make the temporary file {}", path),
            "Set TMPDIR to a folder that you may write, or give the unpacked file by its path.");
    }
    unlink(path.c_str());
    return file;
}

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw errno_error("Cannot make a pipe");
    }
    return {Fd{ends[0]}, Fd{ends[1]}};
}

size_t read_some(int fd, std::span<char> buffer, std::string_view what) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (size < 0) {
        throw errno_error(fmt::format("Cannot read {}", what));
    }
    return size;
}

std::string read_to_end(int fd, std::string_view what) {
    std::string bytes;
    std::array<char, 65536> buffer;
    while (const size_t size = read_some(fd, buffer, what)) {
        bytes.append(buffer.data(), size);
    }
    return bytes;
}

void write_all(int fd, std::string_view bytes, std::string_view what) {
    while (!bytes.empty()) {
        const ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
        if (size < 0) {
            throw errno_error(fmt::format("Cannot write {}", what));
        }
        bytes.remove_prefix(size);
    }
}

std::string read_file(const std::string& path) {
    return read_to_end(open_file(path).get(), path);
}

std::optional<std::string> try_read_file(const std::string& path) {
    try {
        return read_file(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool wait_readable(int fd, std::chrono::nanoseconds timeout) {
    const auto deadline = monotonic_now() + timeout;
    pollfd request{fd, POLLIN, 0};
    int ready = 0;
    do {
        const int64_t left = std::max<int64_t>((deadline - monotonic_now()).count(), 0);
        const timespec wait{left / 1'000'000'000, left % 1'000'000'000};
        ready = ppoll(&request, 1, &wait, nullptr);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

std::string_view read_file_part(int fd, uint64_t offset, std::span<char> buffer, std::string_view what) {
    size_t filled = 0;
    while (filled < buffer.size()) {
        const ssize_t size = TEMP_FAILURE_RETRY(
            pread(fd, buffer.data() + filled, buffer.size() - filled, static_cast<off_t>(offset + filled)));
        if (size < 0) {
            throw errno_error(fmt::format("Cannot read {}", what));
        }
        if (size == 0) {
            break;
        }
        filled += size;
    }
    return {buffer.data(), filled};
}

}  // namespace perf_java

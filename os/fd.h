#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace perf_java {

/// Owns a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_{fd} {}
    Fd(Fd&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        other.close();
        return *this;
    }
    ~Fd() { close(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    void close() noexcept;

private:
    int fd_ = -1;
};

struct Pipe {
    Fd read_end;
    Fd write_end;
};

/// Every descriptor made here is closed on exec. Failures throw, naming `path` or `what`.
Fd open_file(const std::string& path, int flags = O_RDONLY, mode_t mode = 0666);
Pipe make_pipe();
/// Without a name, in $TMPDIR or /tmp: for a copy of an input that cannot be read twice.
Fd temporary_file();

/// Returns 0 at the end of the input.
size_t read_some(int fd, std::span<char> buffer, std::string_view what);
/// Reads into `buffer` until it is full or the file ends.
std::string_view read_file_part(int fd, uint64_t offset, std::span<char> buffer, std::string_view what);
std::string read_to_end(int fd, std::string_view what);
void write_all(int fd, std::string_view bytes, std::string_view what);

std::string read_file(const std::string& path);
/// Nothing if the file cannot be read, as is usual under /proc.
std::optional<std::string> try_read_file(const std::string& path);

/// Whether a read would return at once, within `timeout`.
bool wait_readable(int fd, std::chrono::nanoseconds timeout);

}  // namespace perf_java

#pragma once

#include <zlib.h>

#include <span>
#include <string>
#include <string_view>

#include "os/fd.h"

namespace perf_java {

/// A file, a pipe or stdin, as a buffered stream of bytes. Gzip is unpacked on the way.
class Input {
public:
    /// "-" is stdin.
    explicit Input(const std::string& path);
    /// `name` stands for the input in messages.
    Input(Fd fd, std::string name);
    ~Input() { inflateEnd(&gzip_); }

    const std::string& name() const { return name_; }
    /// The descriptor of a regular file that is not gzipped, for mmap and pread. Otherwise -1.
    int plain_file() const;

    /// At least `size` of the next bytes, or all that are left. The view lasts until the next peek or read.
    std::string_view peek(size_t size);
    /// Passes over bytes that `peek` has shown.
    void skip(size_t size) { start_ += size; }
    /// Gives 0 at the end.
    size_t read(std::span<char> buffer);

    /// Whether a gzip stream ended early. The bytes before the cut are good.
    bool is_cut() const { return is_cut_; }

private:
    size_t read_source(std::span<char> buffer);

    std::string name_;
    Fd fd_;
    z_stream gzip_{};
    /// Empty unless the input is gzipped.
    std::string packed_;
    std::string buffer_;
    size_t start_ = 0;
    size_t end_ = 0;
    bool is_at_end_ = false;
    bool is_cut_ = false;
};

}  // namespace perf_java

#pragma once

#include <memory>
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
    ~Input();

    const std::string& name() const { return name_; }
    /// Empty unless the input was opened by its path.
    const std::string& path() const { return path_; }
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
    struct Gunzip;

    void detect_gzip();
    size_t read_source(std::span<char> buffer);

    std::string name_;
    std::string path_;
    Fd fd_;
    std::unique_ptr<Gunzip> gunzip_;
    std::string buffer_;
    size_t start_ = 0;
    size_t end_ = 0;
    bool is_at_end_ = false;
    bool is_cut_ = false;
};

}  // namespace perf_java

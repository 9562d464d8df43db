#pragma once

#include <string>
#include <string_view>

#include "os/fd.h"

namespace perf_java {

/// A buffered output that appears whole or not at all.
///
/// The bytes go to a hidden file beside `path`, which `commit` renames. A link at `path` is replaced, never
/// followed. "-" is stdout, and a path under /dev is written in place.
class OutputFile {
public:
    /// Throws at once if `path` cannot be written, so open outputs before long work.
    explicit OutputFile(std::string path, mode_t mode = 0666);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes) {
        if (buffer_.size() + bytes.size() < buffer_size) {
            buffer_ += bytes;
        } else {
            write_past_buffer(bytes);
        }
    }

    /// Replaces the first bytes of a regular file, for a header that is known last. Only `commit` may follow.
    void overwrite_start(std::string_view bytes);

    void commit();

private:
    static constexpr size_t buffer_size = 1 << 18;

    void flush();
    void write_past_buffer(std::string_view bytes);
    void write_now(std::string_view bytes);

    std::string path_;
    std::string temporary_path_;
    bool is_unnamed_ = false;
    Fd fd_;
    std::string buffer_;
};

/// Whether `path` is stdout or a device, which takes the bytes as they come.
bool is_stream_path(const std::string& path);

/// Throws what an OutputFile would, so that it is known before long work.
void check_writable(const std::string& path);

void write_file(const std::string& path, std::string_view bytes);

}  // namespace perf_java

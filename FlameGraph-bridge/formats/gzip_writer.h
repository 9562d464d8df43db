#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

namespace perf_java {

/// Packs bytes as gzip while they come, so that only the packed ones are held.
class GzipWriter {
public:
    /// `level` is zlib's: 1 is the fastest and 9 the smallest.
    explicit GzipWriter(int level);
    GzipWriter(const GzipWriter&) = delete;
    GzipWriter& operator=(const GzipWriter&) = delete;
    ~GzipWriter() { deflateEnd(&stream_); }

    void write(std::string_view bytes);
    std::string finish();

private:
    void pack(int flush);

    z_stream stream_{};
    std::string waiting_;
    std::string packed_;
};

}  // namespace perf_java

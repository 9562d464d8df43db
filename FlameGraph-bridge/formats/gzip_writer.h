#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace perf_java {

using ByteSink = std::function<void(std::string_view bytes)>;

/// Packs a stream of bytes as gzip, and hands the result on in pieces.
class GzipWriter {
public:
    /// `level` is zlib's: 1 is the fastest and 9 the smallest.
    GzipWriter(int level, ByteSink sink);
    GzipWriter(const GzipWriter&) = delete;
    GzipWriter& operator=(const GzipWriter&) = delete;
    ~GzipWriter();

    void write(std::string_view bytes);
    void finish();

private:
    void pack(int flush);

    ByteSink sink_;
    std::string waiting_;
    std::unique_ptr<z_stream_s> stream_;
};

}  // namespace perf_java

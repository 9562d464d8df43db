#include "formats/gzip_writer.h"

#include <zlib.h>

#include <array>

namespace perf_java {

GzipWriter::GzipWriter(int level, ByteSink sink)
    : sink_{std::move(sink)}, stream_{std::make_unique<z_stream>()} {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    if (deflateInit2(stream_.get(), level, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc{};
    }
}

GzipWriter::~GzipWriter() {
    deflateEnd(stream_.get());
}

void GzipWriter::write(std::string_view bytes) {
    waiting_ += bytes;
    if (waiting_.size() >= size_t{1} << 16) {
        pack(Z_NO_FLUSH);
    }
}

void GzipWriter::finish() {
    pack(Z_FINISH);
}

void GzipWriter::pack(int flush) {
    std::array<char, size_t{1} << 15> packed;
    stream_->next_in = reinterpret_cast<Bytef*>(waiting_.data());
    stream_->avail_in = waiting_.size();
    do {
        stream_->next_out = reinterpret_cast<Bytef*>(packed.data());
        stream_->avail_out = packed.size();
        deflate(stream_.get(), flush);
        sink_({packed.data(), packed.size() - stream_->avail_out});
    } while (stream_->avail_out == 0);
    waiting_.clear();
}

}  // namespace perf_java

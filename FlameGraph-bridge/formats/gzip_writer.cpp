#include "formats/gzip_writer.h"

#include <array>

namespace perf_java {

GzipWriter::GzipWriter(int level) {
    constexpr int gzip_window_bits = MAX_WBITS + 16;
    if (deflateInit2(&stream_, level, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc{};
    }
}

void GzipWriter::write(std::string_view bytes) {
    waiting_ += bytes;
    if (waiting_.size() >= size_t{1} << 16) {
        pack(Z_NO_FLUSH);
    }
}

std::string GzipWriter::finish() {
    pack(Z_FINISH);
    return std::move(packed_);
}

void GzipWriter::pack(int flush) {
    std::array<char, size_t{1} << 15> piece;
    stream_.next_in = reinterpret_cast<Bytef*>(waiting_.data());
    stream_.avail_in = waiting_.size();
    do {
        stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
        stream_.avail_out = piece.size();
        deflate(&stream_, flush);
        packed_.append(piece.data(), piece.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
    waiting_.clear();
}

}  // namespace perf_java

#include "formats/jfr/write_records.h"

#include "formats/jfr/layout.h"
#include "os/text.h"

namespace perf_java::jfr::writer {

void put(std::string& bytes, uint64_t number) {
    // Unlike in LEB128, a ninth byte has all of the last eight bits.
    for (int count = 0; count < 8 && number >= 0x80; ++count, number >>= 7) {
        bytes += static_cast<char>(number | 0x80);
    }
    bytes += static_cast<char>(number);
}

void put(std::string& bytes, std::span<const uint64_t> numbers) {
    for (const uint64_t number : numbers) {
        put(bytes, number);
    }
}

void put(std::string& bytes, std::string_view text) {
    // async-profiler's converter takes a symbol in no other encoding, not even an empty one.
    const std::string valid = printable(text);
    bytes += static_cast<char>(StringEncoding::utf8);
    put(bytes, valid.size());
    bytes += valid;
}

void Records::add(std::string_view body, uint64_t copies) {
    // The size counts its own bytes.
    size_t size_bytes = 1;
    while ((body.size() + size_bytes) >> (7 * size_bytes) != 0) {
        ++size_bytes;
    }
    size_ += (body.size() + size_bytes) * copies;
    if (file_ == nullptr) {
        return;
    }
    record_.clear();
    put(record_, body.size() + size_bytes);
    record_ += body;
    for (uint64_t copy = 0; copy < copies; ++copy) {
        file_->write(record_);
    }
}

uint64_t Records::offset() const {
    return chunk_header_size + size_;
}

}  // namespace perf_java::jfr::writer

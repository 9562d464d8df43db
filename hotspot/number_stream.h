#pragma once

#include <cstdint>
#include <string_view>

namespace perf_java::hotspot {

/// Reads HotSpot's compressed numbers. One has up to five bytes, byte i weighs 64^i, and a byte under 192
/// ends it. From JDK 20 each byte is one higher, so that none is zero (UNSIGNED5::read_uint in
/// utilities/unsigned5.hpp, and in JDK 8 code/compressedStream.hpp).
class NumberStream {
public:
    NumberStream(std::string_view bytes, size_t position, bool skips_zero)
        : bytes_{bytes}, position_{position}, excess_{skips_zero ? 1U : 0U} {}

    /// False once a read has gone past the end. Such reads give 0.
    bool is_good() const { return position_ <= bytes_.size(); }

    uint8_t byte() {
        const size_t at = position_++;
        return at < bytes_.size() ? uint8_t(bytes_[at]) : 0;
    }

    uint32_t number() {
        uint32_t sum = 0;
        for (int i = 0; i < 5; i++) {
            const uint32_t next = byte();
            sum += (next - excess_) << (6 * i);
            if (next < 192) {
                break;
            }
        }
        return is_good() ? sum : 0;
    }

    /// The stream has the sign in the lowest bit. The result is in two's complement.
    uint32_t signed_number() {
        const uint32_t folded = number();
        return (folded >> 1) ^ (0 - (folded & 1));
    }

private:
    std::string_view bytes_;
    size_t position_;
    uint32_t excess_;
};

}  // namespace perf_java::hotspot

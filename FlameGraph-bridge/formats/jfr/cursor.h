#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace perf_java::jfr {

/// What is wrong with one chunk, as the end of a sentence. The other chunks can still be read.
class Damage : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Reads JFR's numbers. Past the end it gives zeros and remembers the fault, so a parser checks once.
class Cursor {
public:
    explicit Cursor(std::string_view bytes) : next_{bytes.data()}, end_{next_ + bytes.size()} {}

    bool is_good() const { return is_good_; }
    size_t left() const { return end_ - next_; }
    const char* position() const { return next_; }
    std::string_view since(const char* start) const { return {start, next_}; }

    void fail() {
        is_good_ = false;
        next_ = end_;
    }

    std::string_view bytes(uint64_t size) {
        if (size > left()) {
            fail();
            return {};
        }
        next_ += size;
        return {next_ - size, size};
    }

    uint8_t byte() {
        if (next_ == end_) {
            fail();
            return 0;
        }
        return static_cast<uint8_t>(*next_++);
    }

    /// The highest byte first.
    uint64_t fixed(size_t size) {
        uint64_t number = 0;
        for (const char part : bytes(size)) {
            number = number << 8 | static_cast<uint8_t>(part);
        }
        return number;
    }

    /// Seven bits a byte, the lowest first. A ninth byte has eight.
    [[gnu::always_inline]] uint64_t varint() {
        uint64_t number = 0;
#pragma GCC unroll 8
        for (int shift = 0; shift < 56; shift += 7) {
            const uint8_t part = byte();
            number |= uint64_t{part & 0x7fU} << shift;
            if (part < 0x80) {
                return number;
            }
        }
        return number | uint64_t{byte()} << 56;
    }

    /// How many items follow, each of at least one byte.
    size_t count(uint64_t stated) {
        if (stated > left()) {
            fail();
            return 0;
        }
        return stated;
    }

private:
    const char* next_;
    const char* end_;
    bool is_good_ = true;
};

}  // namespace perf_java::jfr

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// The big-endian numbers of a class file. This folder follows chapters 4 and 6 of the JVM's specification,
/// trusts no byte of its input, and knows nothing of a running JVM.
namespace perf_java::bytecode {

/// After the first read past the end, all are 0 or empty, and `ok` is false.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_{bytes} {}

    std::string_view take(size_t size) {
        ok_ &= size <= rest_.size();
        const std::string_view taken = rest_.substr(0, ok_ ? size : 0);
        rest_.remove_prefix(taken.size());
        return taken;
    }
    uint8_t u1() { return number(1); }
    uint16_t u2() { return number(2); }
    uint32_t u4() { return number(4); }

    bool ok() const { return ok_; }
    bool is_at_end() const { return ok_ && rest_.empty(); }
    std::string_view rest() const { return rest_; }
    /// What has been read since `rest` was `earlier`.
    std::string_view since(std::string_view earlier) const {
        return earlier.substr(0, earlier.size() - rest_.size());
    }

private:
    uint32_t number(size_t size) {
        uint32_t value = 0;
        for (const char byte : take(size)) {
            value = value << 8 | static_cast<uint8_t>(byte);
        }
        return value;
    }

    std::string_view rest_;
    bool ok_ = true;
};

struct Writer {
    Writer& u1(uint32_t value) {
        bytes += static_cast<char>(value);
        return *this;
    }
    Writer& u2(uint32_t value) { return u1(value >> 8).u1(value); }
    Writer& u4(uint32_t value) { return u2(value >> 16).u2(value); }
    Writer& put(std::string_view more) {
        bytes += more;
        return *this;
    }
    Writer& attribute(uint16_t name, std::string_view body) { return u2(name).u4(body.size()).put(body); }

    std::string bytes;
};

}  // namespace perf_java::bytecode

#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace perf_java {

/// Reads fields in this machine's byte order. Past the end it gives zeros and remembers the fault, so a
/// parser checks once, when it is done.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : rest_{bytes} {}

    bool is_good() const { return is_good_; }
    std::string_view rest() const { return rest_; }

    std::string_view bytes(uint64_t size) {
        if (size > rest_.size()) {
            is_good_ = false;
            rest_.remove_prefix(rest_.size());
            return rest_;
        }
        const std::string_view taken{rest_.data(), size};
        rest_.remove_prefix(size);
        return taken;
    }

    std::string_view array(uint64_t count, uint64_t item_size) {
        return bytes(count > rest_.size() ? UINT64_MAX : count * item_size);
    }

    template <typename Field>
    Field read() {
        Field field{};
        if (const std::string_view taken = bytes(sizeof field); !taken.empty()) {
            std::memcpy(&field, taken.data(), sizeof field);
        }
        return field;
    }

    uint32_t u32() { return read<uint32_t>(); }
    uint64_t u64() { return read<uint64_t>(); }

    /// A 32-bit length, then that many bytes, of which the text is the part before any zero.
    std::string_view text() { return before_zero(bytes(u32())); }

    static std::string_view before_zero(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

private:
    std::string_view rest_;
    bool is_good_ = true;
};

template <typename Field>
void append_field(std::string& bytes, const Field& field) {
    bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
}

/// What `ByteReader::text` reads.
inline void append_text_field(std::string& bytes, std::string_view text) {
    append_field(bytes, static_cast<uint32_t>(text.size()));
    bytes += text;
}

/// Ends a name with at least one zero, at a multiple of 8 bytes.
inline void append_zero_padding(std::string& bytes) {
    bytes.append(8 - bytes.size() % 8, '\0');
}

}  // namespace perf_java

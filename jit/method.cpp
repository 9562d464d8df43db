#include "jit/method.h"

#include <algorithm>

namespace perf_java {
namespace {

struct Character {
    char32_t value = 0;
    /// 0 for bytes that spell no character.
    size_t size = 0;
};

/// Surrogates pass as characters.
Character first_character(std::string_view text) {
    if (text.empty()) {
        return {};
    }
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return {lead, 1};
    }
    const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < size) {
        return {};
    }
    char32_t value = lead & (0x7f >> size);
    for (const char byte : text.substr(1, size - 1)) {
        if ((byte & 0xc0) != 0x80) {
            return {};
        }
        value = value << 6 | (byte & 0x3f);
    }
    const char32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80;
    return value >= least && value <= 0x10ffff ? Character{value, size} : Character{};
}

bool is_shown(char32_t value) {
    return (value >= 0x20 && value < 0x7f) || (value >= 0xa0 && value < 0xd800) ||
           (value >= 0xe000 && value != 0xfffe && value != 0xffff);
}

}  // namespace

std::string clean_name(std::string_view modified_utf8) {
    std::string_view rest = modified_utf8;
    if (std::ranges::all_of(rest, [](char byte) { return byte >= 0x20 && byte < 0x7f; })) {
        return std::string{rest};
    }
    std::string clean;
    while (!rest.empty()) {
        const Character character = first_character(rest);
        if (character.size != 0 && is_shown(character.value)) {
            clean += rest.substr(0, character.size);
            rest.remove_prefix(character.size);
            continue;
        }
        if (character.value >> 10 == 0x36 && first_character(rest.substr(3)).value >> 10 == 0x37) {
            const char32_t low = first_character(rest.substr(3)).value;
            const char32_t value = 0x10000 + ((character.value & 0x3ff) << 10 | (low & 0x3ff));
            clean += static_cast<char>(0xf0 | value >> 18);
            for (const int shift : {12, 6, 0}) {
                clean += static_cast<char>(0x80 | (value >> shift & 0x3f));
            }
            rest.remove_prefix(6);
            continue;
        }
        const bool is_null = rest.starts_with("\xc0\x80");
        const unsigned byte = is_null ? 0 : static_cast<unsigned char>(rest[0]);
        constexpr std::string_view hex = "0123456789abcdef";
        clean += {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
        rest.remove_prefix(is_null ? 2 : 1);
    }
    return clean;
}

}  // namespace perf_java

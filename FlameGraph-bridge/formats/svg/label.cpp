#include "formats/svg/label.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace perf_java {
namespace {

bool starts_letter(char byte) {
    return (byte & 0xc0) != 0x80;
}

/// Of the letter that `text` starts with. script.js has the same ranges.
size_t first_letter_width(std::string_view text) {
    const auto first = static_cast<unsigned char>(text[0]);
    const size_t length = std::countl_one(first);
    if (length < 3 || length > text.size()) {
        return 1;
    }
    uint32_t code = first & (0x7f >> length);
    for (const char byte : text.substr(1, length - 1)) {
        code = code << 6 | (byte & 0x3f);
    }
    return code >= 0x2e80 || (code >= 0x1100 && code < 0x1200) ? 2 : 1;
}

size_t label_width(std::string_view text) {
    size_t width = 0;
    for (; !text.empty(); text.remove_prefix(1)) {
        width += starts_letter(text[0]) ? first_letter_width(text) : 0;
    }
    return width;
}

std::string_view start_that_fits(std::string_view text, size_t room) {
    size_t end = 0;
    for (size_t width = 0; end < text.size(); ++end) {
        width += starts_letter(text[end]) ? first_letter_width(text.substr(end)) : 0;
        if (width > room) {
            break;
        }
    }
    return text.substr(0, end);
}

std::string_view end_that_fits(std::string_view text, size_t room) {
    std::string_view kept;
    for (size_t at = text.size(), width = 0; at-- > 0;) {
        if (starts_letter(text[at])) {
            width += first_letter_width(text.substr(at));
            if (width > room) {
                break;
            }
            kept = text.substr(at);
        }
    }
    return kept;
}

std::string_view without_label_package(std::string_view name) {
    const size_t end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_./");
    const bool has_package = end != std::string_view::npos && end > 1 && name[end] >= 'A' &&
                             name[end] <= 'Z' && (name[end - 1] == '.' || name[end - 1] == '/');
    return has_package ? name.substr(end) : name;
}

}  // namespace

std::string fitted_label(std::string_view name, size_t room) {
    if (label_width(name) > room) {
        name = without_label_package(name);
    }
    if (label_width(name) <= room) {
        return std::string{name};
    }
    constexpr std::string_view mark = "..";
    const size_t left = room - mark.size();
    const size_t separator = name.find_last_of(".:");
    const size_t method = separator == std::string_view::npos ? 0 : label_width(name.substr(separator + 1));
    const std::string_view end = end_that_fits(name, std::clamp(method, left / 2, left));
    return std::string{start_that_fits(name, left - label_width(end))}.append(mark).append(end);
}

}  // namespace perf_java

#include "os/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <locale>

namespace perf_java {
namespace {

/// The length of the printable character that starts `bytes`, or 0.
size_t printable_length(std::string_view bytes) {
    if (bytes[0] >= ' ' && bytes[0] <= '~') {
        return 1;
    }
    static const auto& utf8 =
        std::use_facet<std::codecvt<char32_t, char8_t, mbstate_t>>(std::locale::classic());
    const auto* begin = reinterpret_cast<const char8_t*>(bytes.data());
    const char8_t* end = begin;
    mbstate_t state{};
    char32_t code = 0;
    char32_t* code_end = nullptr;
    utf8.in(state, begin, begin + bytes.size(), end, &code, &code + 1, code_end);
    const bool is_text = code >= 0xa0 && (code < 0xd800 || code > 0xdfff) && code != 0xfffe && code != 0xffff;
    return is_text ? end - begin : 0;
}

}  // namespace

std::string printable(std::string_view bytes) {
    const auto plain = std::ranges::find_if(bytes, [](char byte) { return byte < ' ' || byte > '~'; });
    std::string text{bytes.begin(), plain};
    bytes.remove_prefix(text.size());
    while (!bytes.empty()) {
        const size_t length = printable_length(bytes);
        if (length == 0) {
            text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        } else {
            text += bytes.substr(0, length);
        }
        bytes.remove_prefix(std::max<size_t>(length, 1));
    }
    return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string text;
    for (const std::string& piece : pieces) {
        if (&piece != pieces.data()) {
            text += separator;
        }
        text += piece;
    }
    return text;
}

std::string prose_list(std::vector<std::string> items) {
    if (items.size() < 2) {
        return join(items, "");
    }
    const std::string last = std::move(items.back());
    items.pop_back();
    return join(items, ", ") + " and " + last;
}

std::string_view trim(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string with_commas(uint64_t number) {
    std::string digits = std::to_string(number);
    for (size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, 1, ',');
    }
    return digits;
}

std::string shell_word(std::string_view word) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view{"%+,-./:=@_"}.find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
        return std::string{word};
    }
    std::string quoted = "'";
    for (const char c : word) {
        quoted += c == '\'' ? std::string{"'\\''"} : std::string{c};
    }
    return quoted + "'";
}

size_t count_lines(std::string_view text) {
    size_t count = 0;
    for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
        ++count;
    }
    return count;
}

}  // namespace perf_java

#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

/// Valid UTF-8 on one line: control characters, invalid bytes, U+FFFE and U+FFFF become `\xNN`.
/// The result is fit for a terminal and, once escaped, for XML, JSON and protobuf.
std::string printable(std::string_view bytes);

/// The number that `text` spells, with nothing before or after it.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
    Integer value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

/// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// As "a, b and c".
std::string prose_list(std::vector<std::string> items);
std::string_view trim(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// 1234567 as "1,234,567".
std::string with_commas(uint64_t number);

/// `word` as a POSIX shell reads it, for commands that we tell the user to run.
std::string shell_word(std::string_view word);

size_t count_lines(std::string_view text);

}  // namespace perf_java

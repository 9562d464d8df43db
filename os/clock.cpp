#include "os/clock.h"

#include <array>
#include <cmath>

#include "os/text.h"

namespace perf_java {

std::string utc_text(const char* format, std::time_t time) {
    std::tm date{};
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, gmtime_r(&time, &date))};
}

std::optional<std::chrono::nanoseconds> parse_time(std::string_view text) {
    constexpr std::pair<std::string_view, double> units[] = {
        {"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    const std::string_view typed = trim(text);
    double number = -1;
    const char* end = std::from_chars(typed.data(), typed.data() + typed.size(), number).ptr;
    for (const auto& [unit, length] : units) {
        if (trim(typed.substr(end - typed.data())) == unit && number >= 0 && number * length < 1e18) {
            return std::chrono::nanoseconds{std::llround(number * length)};
        }
    }
    return std::nullopt;
}

}  // namespace perf_java

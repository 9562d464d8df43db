#include "record/output_pattern.h"

#include <array>

namespace perf_java {

std::string expand_pattern(std::string_view pattern, pid_t pid, std::time_t time) {
    std::tm date{};
    std::array<char, 32> stamp{};
    std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", gmtime_r(&time, &date));
    std::string path;
    while (!pattern.empty()) {
        const std::string_view next = pattern.substr(0, 2);
        if (next == "%p") {
            path += std::to_string(pid);
        } else if (next == "%t") {
            path += stamp.data();
        } else {
            path += next.front();
        }
        pattern.remove_prefix(next == "%p" || next == "%t" || next == "%%" ? 2 : 1);
    }
    return path;
}

bool pattern_has_pid(std::string_view pattern) {
    return expand_pattern(pattern, 1, 0) != expand_pattern(pattern, 2, 0);
}

bool pattern_has_time(std::string_view pattern) {
    return expand_pattern(pattern, 1, 0) != expand_pattern(pattern, 1, 1);
}

}  // namespace perf_java

#include "record/output_names.h"

#include <algorithm>
#include <cctype>

#include "os/clock.h"

namespace perf_java {

std::string expand_pattern(std::string_view pattern, pid_t pid, std::time_t time) {
    std::string path;
    while (!pattern.empty()) {
        const std::string_view next = pattern.substr(0, 2);
        if (next == "%p") {
            path += std::to_string(pid);
        } else if (next == "%t") {
            path += utc_text("%Y%m%d-%H%M%S", time);
        } else {
            path += next.front();
        }
        pattern.remove_prefix(next == "%p" || next == "%t" || next == "%%" ? 2 : 1);
    }
    return path;
}

std::string expand_event(std::string_view pattern, std::string event) {
    std::ranges::replace_if(event, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
    std::string path;
    while (!pattern.empty()) {
        const std::string_view next = pattern.substr(0, pattern.starts_with('%') ? 2 : 1);
        path += next == "%e" ? std::string_view{event} : next;
        pattern.remove_prefix(next.size());
    }
    return path;
}

bool pattern_has_pid(std::string_view pattern) {
    return expand_pattern(pattern, 1, 0) != expand_pattern(pattern, 2, 0);
}

bool pattern_has_time(std::string_view pattern) {
    return expand_pattern(pattern, 1, 0) != expand_pattern(pattern, 1, 1);
}

std::vector<std::string> Retention::add(int64_t period, const std::string& path) {
    paths_[period].push_back(path);
    return paths_.size() > periods_ ? paths_.extract(paths_.begin()).mapped() : std::vector<std::string>{};
}

}  // namespace perf_java

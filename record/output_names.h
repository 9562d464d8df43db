#pragma once

#include <sys/types.h>

#include <ctime>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// What a recording's files are called, and which of them stay.
namespace perf_java {

/// Puts the pid for `%p`, the UTC time as 20260131-235959 for `%t`, and `%` for `%%`. The rest stays.
std::string expand_pattern(std::string_view pattern, pid_t pid, std::time_t time);

/// The pattern with the event's name for each `%e`. The rest stays for `expand_pattern`.
std::string expand_event(std::string_view pattern, std::string event);
inline bool pattern_has_event(std::string_view pattern) {
    return expand_event(pattern, "") != pattern;
}

bool pattern_has_pid(std::string_view pattern);
bool pattern_has_time(std::string_view pattern);

/// `--keep N`: the files of the N newest periods that have any stay. So each JVM has N at most, and those of
/// a JVM that has exited go in their turn. Only files that this run wrote are ever removed.
class Retention {
public:
    explicit Retention(size_t periods) : periods_{periods} {}

    /// Takes note of a new file, and gives the paths that are now too old.
    std::vector<std::string> add(int64_t period, const std::string& path);

private:
    size_t periods_;
    std::map<int64_t, std::vector<std::string>> paths_;
};

}  // namespace perf_java

#include "record/samplers/perf/perf_flags.h"

#include <fmt/core.h>
#include <strings.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

struct PerfFlag {
    std::string name;
    /// What follows the name in the same word.
    std::optional<std::string> value;
};

/// Of a cluster such as `-gF99`, gives the one flag that takes a value.
PerfFlag split_perf_flag(const std::string& word) {
    if (word.starts_with("--")) {
        const size_t equals = word.find('=');
        return {word.substr(0, equals),
                equals == std::string::npos ? std::nullopt : std::optional{word.substr(equals + 1)}};
    }
    const size_t letter = word.starts_with('-') ? word.find_first_of("cCDeFGIjkmoprStuz") : std::string::npos;
    if (letter == std::string::npos) {
        return {};
    }
    return {std::string{'-', word[letter]},
            letter + 1 == word.size() ? std::nullopt : std::optional{word.substr(letter + 1)}};
}

}  // namespace

UserPerfFlags parse_perf_flags(const std::vector<std::string>& words) {
    UserPerfFlags flags;
    for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
        const PerfFlag flag = split_perf_flag(words[i]);
        const std::string& name = flag.name;
        const std::string value = flag.value.value_or(i + 1 < words.size() ? words[i + 1] : "");
        if (name == "-F" || name == "--freq") {
            flags.sets_rate = true;
            flags.frequency_hz = parse_integer<int>(value);
        } else if (name == "-c" || name == "--count") {
            flags.sets_rate = true;
        } else if (name == "-e" || name == "--event") {
            flags.event = value;
        } else if (name == "-m" || name == "--mmap-pages") {
            flags.sets_buffer = true;
        } else if (name == "--call-graph") {
            flags.call_graph = value;
        } else if (name == "-k" || name == "--clockid") {
            flags.sets_other_clock = strcasecmp(value.c_str(), "CLOCK_MONOTONIC") != 0 &&
                                     strcasecmp(value.c_str(), "monotonic") != 0 && value != "mono" &&
                                     value != "1";
        } else if (name == "-o" || name == "--output" || name == "--control" || name == "--threads" ||
                   name == "--overwrite" || name.starts_with("--switch-output")) {
            throw UsageError{
                fmt::format("perf's flag {} cannot be used here, since we read its output live", name),
                "Leave it out, or run `perf record` yourself and then `perf-java map PID`."};
        }
    }
    if (flags.frequency_hz && *flags.frequency_hz < 1) {
        throw UsageError{"perf's -F must be 1 or more", "Give a rate such as 99."};
    }
    return flags;
}

}  // namespace perf_java

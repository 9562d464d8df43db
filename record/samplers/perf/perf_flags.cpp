#include "record/samplers/perf/perf_flags.h"

#include <fmt/core.h>
#include <strings.h>
#include <unistd.h>

#include "os/error.h"
#include "os/fd.h"
#include "os/process_status.h"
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

/// The kernel keeps the rate for each thread by itself, so the threads share a budget.
int switch_samples_per_thread(pid_t pid, int frequency_hz) {
    constexpr int usual_thread_count = 25;
    const auto threads = std::max<int64_t>(thread_count(pid), usual_thread_count);
    return static_cast<int>(std::max<int64_t>(int64_t{frequency_hz} * usual_thread_count / threads / 2, 1));
}

/// For an event that measures switches. `-F` goes with them as usual, and sets the rate on the CPU.
std::vector<std::string> switch_flags(pid_t pid, const RecordOptions& options) {
    const bool is_wall = event_named(options.event).weighing == Weighing::wall_time;
    return {"--switch-events", "-e",
            fmt::format("{}context-switches/freq={}/", is_wall ? "cpu-clock," : "",
                        switch_samples_per_thread(pid, options.frequency_hz))};
}

/// By itself perf also asks for SVE's vector length, which the kernel refuses for its own events.
std::string arm64_registers_flag() {
    std::string flag = "--user-regs=";
    for (int number = 0; number < 30; ++number) {
        flag += fmt::format("x{},", number);
    }
    return flag + "lr,sp,pc";
}

}  // namespace

UserPerfFlags parse_perf_flags(const std::vector<std::string>& words) {
    UserPerfFlags flags;
    for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
        const PerfFlag flag = split_perf_flag(words[i]);
        const std::string& name = flag.name;
        const std::string value = flag.value.value_or(i + 1 < words.size() ? words[i + 1] : "");
        constexpr std::string_view neutral[] = {"",        "-F",        "--freq",       "-c",
                                                "--count", "-m",        "--mmap-pages", "--call-graph",
                                                "-k",      "--clockid", "--quiet"};
        flags.chooses_what |= std::ranges::count(neutral, name) == 0;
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
        } else if (name == "--user-regs") {
            flags.sets_registers = true;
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

std::vector<std::string> perf_flags_for(pid_t pid, const RecordOptions& options, const PerfAttempt& attempt) {
    const UserPerfFlags user = parse_perf_flags(options.perf_arguments);
    // Watching for BPF programs takes a second at each end, and we keep no build-id cache.
    std::vector<std::string> words{"-p", std::to_string(pid), "--no-bpf-event", "--no-buildid-cache"};
    const auto add = [&](const std::vector<std::string>& more) {
        words.insert(words.end(), more.begin(), more.end());
    };
    const std::vector<std::string> clock{"-k", "CLOCK_MONOTONIC"};
    add(clock);
    if (event_named(options.event).measures_switches()) {
        add(switch_flags(pid, options));
    } else if (!user.event) {
        add({"-e", perf_event_name(options.event)});
    }
    if (attempt.period) {
        add({"-c", std::to_string(*attempt.period)});
    } else if (!user.sets_rate) {
        add({"-F", std::to_string(options.frequency_hz)});
    }
    const auto& sizes = attempt.sizes;
    if (!user.call_graph) {
        add({"--call-graph", sizes ? fmt::format("dwarf,{}", sizes->snapshot_bytes) : "fp"});
    }
    if (attempt.is_on_arm64 && !user.sets_registers &&
        (user.call_graph ? user.call_graph->starts_with("dwarf") : sizes.has_value())) {
        words.push_back(arm64_registers_flag());
    }
    if (sizes && !user.sets_buffer) {
        add({"-m", fmt::format("{}K", sizes->buffer_bytes / 1024)});
    }
    if (!attempt.sees_kernel) {
        // perf leaves out the kernel's samples by itself, but new kernels also refuse its call chains.
        words.emplace_back("--user-callchains");
    }
    if (!attempt.describes_process) {
        words.emplace_back("--synth=no");
    }
    add(options.perf_arguments);
    if (user.sets_other_clock) {
        add(clock);
    }
    return words;
}

}  // namespace perf_java

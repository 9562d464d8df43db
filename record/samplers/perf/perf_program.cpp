#include "record/samplers/perf/perf_program.h"

#include <fmt/core.h>

#include <cstdlib>

#include "os/child.h"
#include "os/error.h"
#include "os/text.h"
#include "record/samplers/kernel_rights.h"

namespace perf_java {
namespace {

constexpr std::chrono::seconds longest_perf_trial{30};

/// Whether it records and yet ignores `ping`, or has no control channel. A perf that fails for another reason
/// is left to say so when it is used.
bool is_deaf_to_ping() {
    const Pipe commands = make_pipe();
    const Fd answers = memory_file();
    write_all(commands.write_end.get(), "ping\nstop\n", "perf's control channel");
    const Finished run = run_program(
        {perf_program(), "record", "--control", "fd:3,4", "-e", "dummy:u", "--no-bpf-event", "--no-buildid",
         "-o", "-", "--", "sleep", "0.5"},
        {}, {.fds = {{3, commands.read_end.get()}, {4, answers.get()}}, .environment = {"LC_ALL=C"}},
        longest_perf_trial);
    return contains(run.err, "unknown option") || (run.status == 0 && memory_file_content(answers).empty());
}

}  // namespace

std::string perf_program() {
    const char* program = std::getenv("PERF");
    return program != nullptr && *program != '\0' ? program : "perf";
}

std::string checked_perf_version() {
    constexpr std::string_view label = "perf version ";
    std::string line;
    if (const auto failure = failure_of([&] {
            line = trim(run_program({perf_program(), "--version"}, {}, {}, longest_perf_trial).out);
        })) {
        throw Error{failure->what(),
                    "Install perf (Debian: apt install linux-perf; Ubuntu: apt install linux-tools-$(uname "
                    "-r)), or set "
                    "PERF to its path."};
    }
    if (!line.starts_with(label)) {
        return {};
    }
    std::vector<std::string_view> numbers = split(std::string_view{line}.substr(label.size()), ".-");
    numbers.resize(2);
    // Red Hat's perf has its kernel's old number and the features of a new one. So an old number is only a
    // reason to try.
    const std::pair version{parse_integer<int>(numbers[0]).value_or(0),
                            parse_integer<int>(numbers[1]).value_or(0)};
    if (version < std::pair{5, 12} && is_deaf_to_ping()) {
        throw Error{
            fmt::format("{} is too old: it is {}", perf_program(), line),
            "Install perf 5.12 or later, or set PERF to one. It need not match the kernel's version."};
    }
    return line;
}

void need_perf() {
    checked_perf_version();
    if (const std::optional<Error> filter = sampling_filter()) {
        throw Error{*filter};
    }
    // Any other obstacle may not hold for perf, which can have capabilities of its own.
    if (const std::optional<Error> obstacle = sampling_obstacle(0);
        obstacle &&
        run_program({perf_program(), "stat", "-e", "task-clock:u", "--", "true"}, {}, {}, longest_perf_trial)
                .status != 0) {
        throw Error{*obstacle};
    }
}

}  // namespace perf_java

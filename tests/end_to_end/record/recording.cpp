#include "tests/end_to_end/record/recording.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cmath>

#include "os/output_file.h"

namespace perf_java::test {
namespace {

ChildOptions in_own_group(ChildOptions options) {
    options.own_process_group = true;
    return options;
}

}  // namespace

Recording::Recording(const Words& command, ChildOptions options)
    : Background{command, in_own_group(std::move(options))} {
    wait_for_output("Recording JVM");
}

void Recording::interrupt() const {
    kill(-pid(), SIGINT);
}

Finished Recording::result() {
    const int status = child().wait_for(std::chrono::minutes{2}).value_or(-1);
    return {status, output(), ""};
}

Finished Recording::end_after(pid_t jvm, double cpu_seconds) {
    let_run(jvm, cpu_seconds);
    interrupt();
    return result();
}

Words record_command(const Words& arguments) {
    return Words{built("perf-java"), "record"} + arguments;
}

std::string stand_in_perf(const TempFolder& folder, const std::string& script) {
    write_file(folder / "perf", script);
    chmod((folder / "perf").c_str(), 0755);
    return "PERF=" + folder / "perf";
}

Words without_call(long number) {
    return {in_build_folder("tests/without_call"), std::to_string(number)};
}

Words without_calls_from(long number) {
    return {in_build_folder("tests/without_call"), std::to_string(number) + "+"};
}

std::string sampler_from_outside() {
    return geteuid() == 0 ? "--sampler=bpf" : "--sampler=perf";
}

Folded stacks_of_jvm(pid_t jvm, const Words& flags, double cpu_seconds) {
    const TempFolder folder;
    const Words arguments{std::to_string(jvm), "-F", geteuid() == 0 ? "1999" : "999", "-o",
                          folder / "x.folded"};
    EXPECT_TRUE(ended_well(Recording{record_command(arguments + flags)}.end_after(jvm, cpu_seconds)));
    return Folded{read_file(folder / "x.folded")};
}

testing::AssertionResult ended_well(const Finished& run) {
    return testing::AssertionResult{run.status == 0} << "status " << run.status << "\n" << run.out << run.err;
}

testing::AssertionResult refused(const Finished& run, const std::string& said, int status) {
    const std::string printed = run.out + run.err;
    return testing::AssertionResult{run.status == status && contains(printed, said) &&
                                    contains(printed, "fix:")}
           << "status " << run.status << ", expected " << status << " and '" << said << "'\n"
           << printed;
}

testing::AssertionResult is_split(const Folded& stacks, const std::string& prefix) {
    const double heavy = stacks.count(prefix + "heavy");
    const double medium = stacks.count(prefix + "medium");
    const double light = stacks.count(prefix + "light");
    const double sum = heavy + medium + light;
    const bool holds = sum > stacks.total() / 2 && std::abs(heavy / sum - 0.6) < 0.05 &&
                       std::abs(medium / sum - 0.3) < 0.05 && std::abs(light / sum - 0.1) < 0.05;
    const std::string shares =
        fmt::format("heavy {:.1f}%, medium {:.1f}%, light {:.1f}% of {} samples, in {}", 100 * heavy / sum,
                    100 * medium / sum, 100 * light / sum, sum, stacks.total());
    fmt::print("{}\n", shares);
    testing::AssertionResult result{holds};
    for (const auto& [stack, count] : stacks.lines()) {
        if (count > stacks.total() / 20) {
            result << stack << " " << count << "\n";
        }
    }
    return result << shares;
}

bool has_file(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::vector<pid_t> perf_children(pid_t pid) {
    const std::string found = run_program({"pgrep", "-x", "-P", std::to_string(pid), "perf"}).out;
    std::vector<pid_t> pids;
    for (const std::string_view line : split(found, "\n")) {
        pids.push_back(*parse_integer<pid_t>(line));
    }
    return pids;
}

bool is_live_process(pid_t pid) {
    return !contains(try_read_file(fmt::format("/proc/{}/stat", pid)).value_or(") Z "), ") Z ");
}

}  // namespace perf_java::test

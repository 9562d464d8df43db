#include <fmt/core.h>

#include <algorithm>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"
#include "tests/support/real_programs.h"

namespace perf_java::test {
namespace {

EVERY_RELEASE_SUITE(WholeStacks);

void print_broken(const Folded& stacks, const RealProgram& program) {
    for (const auto& [stack, count] : stacks.lines()) {
        if (stack.starts_with("main;") &&
            (contains(stack, "[truncated]") || !contains(stack, program.main))) {
            fmt::print("  {} of {}: {:.300}\n", count, program.name, stack);
        }
    }
}

/// `./dev bench stacks` tries every collector on every JDK. Here they take turns, as the samplers do.
size_t turn_of(int jdk_version, size_t program) {
    return std::ranges::find(jdk_versions, jdk_version) - jdk_versions.begin() + program;
}

Words arguments_of(int jdk_version, size_t program) {
    const Words collectors{"Parallel", "G1", "Serial", "Z"};
    return collector_flags(jdk_version, collectors[turn_of(jdk_version, program) % collectors.size()]) +
           signing_flags(jdk_version) + real_programs(jdk_version).at(program).arguments;
}

void expect_whole_stacks(const Jdk& jdk, size_t index) {
    const RealProgram program = real_programs(jdk.version).at(index);
    const Words arguments = arguments_of(jdk.version, index);
    const Workload jvm{jdk, arguments};
    for (const std::string agent : {"--no-agent", "--agent"}) {
        const std::string sampler = (agent == "--agent") == (turn_of(jdk.version, index) % 2 != 0)
                                        ? sampler_from_outside()
                                        : "--sampler=perf";
        const Folded stacks = stacks_of_jvm(jvm.pid(), {agent, sampler, "--threads"}, 4);
        const double share = whole_share(stacks, program.main);
        fmt::print("{}, {}, {} {}: {:.2f}% whole\n", program.name, arguments.front(), agent, sampler,
                   100 * share);
        print_broken(stacks, program);
        EXPECT_GE(share, 0.995) << program.name << " " << agent;
    }
}

TEST_P(WholeStacks, ReachTheRootOfJavac) {
    expect_whole_stacks(jdk(), 0);
}

TEST_P(WholeStacks, ReachTheRootOfOtherRealPrograms) {
    for (size_t index = 1; index < real_programs(GetParam()).size(); index++) {
        expect_whole_stacks(jdk(), index);
    }
}

// Timers give an eighth of the samples, so the programs are scored together.
TEST_P(WholeStacks, ReachTheRootWithTimers) {
    double timed = 0;
    double timed_and_whole = 0;
    size_t index = 0;
    for (const RealProgram& program : real_programs(GetParam())) {
        const Workload jvm{jdk(), arguments_of(GetParam(), index++)};
        const Folded stacks = stacks_of_jvm(jvm.pid(), {"--sampler=timer", "--threads"}, 3);
        const double of_main =
            stacks.count_if([](const std::string& stack) { return stack.starts_with("main;"); });
        print_broken(stacks, program);
        EXPECT_GT(of_main, 0) << program.name;
        timed += of_main;
        timed_and_whole += of_main * whole_share(stacks, program.main);
    }
    fmt::print("With timers: {:.0f} of {} whole\n", timed_and_whole, timed);
    EXPECT_GE(timed_and_whole / timed, 0.995);
}

TEST_P(WholeStacks, NameEveryInterpretedMethod) {
    const RealProgram javac = javac_program();
    const Workload jvm{jdk(), Words{"-Xint"} + javac.arguments};
    const Folded stacks = stacks_of_jvm(jvm.pid(), {"--no-agent", "--threads", "--annotate"}, 1);
    EXPECT_GE(whole_share(stacks, "JavacLoop.main_[0];JavacLoop.compileFor_[0]"), 0.995);
    EXPECT_EQ(stacks.count("[unknown Java"), 0);
    EXPECT_EQ(stacks.count(";Interpreter;"), 0);
}

JDK_SUITE(WholeStacksOfAPatchedLibjvm, 9, 10);

// patchelf has moved the program headers of conda-forge's builds.
TEST_P(WholeStacksOfAPatchedLibjvm, ReachTheRoot) {
    // Their own javac fails when it is run again and again in one JVM.
    const RealProgram rhino = real_programs(GetParam()).at(1);
    const Workload jvm{jdk(), rhino.arguments};
    EXPECT_GE(whole_share(stacks_of_jvm(jvm.pid(), {"--no-agent", "--threads"}, 3), rhino.main), 0.995);
}

TEST(WholeStacksWithANewPerf, ReachTheRoot) {
    NEED_PERF("new-perf");
    setenv("PERF", fetched("new-perf").c_str(), 1);
    const RealProgram javac = javac_program();
    const Workload jvm{default_jdk(), javac.arguments};
    EXPECT_GE(whole_share(stacks_of_jvm(jvm.pid(), {"--threads"}, 4), javac.main), 0.995);
    unsetenv("PERF");
}

TEST(WholeStacksWithoutAnAgent, NeedNoAttachMechanismAndLeaveNoTrace) {
    Workload jvm{default_jdk(),
                 {"-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading", "Split", "280"}};
    for (const Words& flags : {Words{"--threads"}, Words{"--threads", "--no-agent"}}) {
        EXPECT_GE(whole_share(stacks_of_jvm(jvm.pid(), flags, 0.5), "Split.main"), 0.99);
    }
    EXPECT_THAT(read_file(fmt::format("/proc/{}/maps", jvm.pid())), Not(HasSubstr("perf-java")));
    EXPECT_EQ(jvm.output(), "ready\n");
}

TEST(WholeStacksWithoutAnAgent, NeedNoWritableTmp) {
    NEED_ROOT("A container needs root");
    const OpenCopy copy;
    Background container{unshared({"--pid", "--mount-proc"}, own_tmp("ro")) +
                         copy.java(default_jdk(), {"Waiting", "busy"})};
    container.wait_for_output("ready");
    EXPECT_GE(
        whole_share(stacks_of_jvm(innermost_process(container.pid()), {"--threads"}, 0.5), "Waiting.main"),
        0.99);
}

}  // namespace
}  // namespace perf_java::test

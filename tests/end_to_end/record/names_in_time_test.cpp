#include <fmt/core.h>

#include <list>

#include "tests/end_to_end/record/recording.h"
#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

Verdict judge_churn(const JudgedStack& stack) {
    const std::string lambda = "Churn.lambda$runPhase$0;";
    return !stack.thread.starts_with("Gen")
               ? Verdict::not_scored
               : stack.along({lambda + "Churn$" + stack.thread + ".applyAsLong",
                              lambda + "java.lang.System.nanoTime", lambda + "Churn.access$100",
                              lambda + "Churn.access$102"});
}

/// Without frame pointers only the newest frame is sure to be there, and an interpreted one has no name.
Verdict judge_newest_of_churn(const JudgedStack& stack) {
    const size_t generated = stack.java.find("Churn$Gen");
    const std::string_view frames = std::string_view{stack.text}.substr(
        std::min(stack.text.rfind("Churn.lambda"), stack.text.rfind(';')));
    if (!stack.thread.starts_with("Gen")) {
        return Verdict::not_scored;
    }
    if (generated != std::string::npos) {
        return stack.java.substr(generated + 6, 7) == stack.thread ? Verdict::right : Verdict::wrong;
    }
    return contains(frames, "[unknown") ? Verdict::unnamed : Verdict::not_scored;
}

/// Five recordings and a plain map run at once, and so must not disturb each other either.
void expect_churn_named(pid_t jvm) {
    const TempFolder folder;
    const std::string pid = std::to_string(jvm);
    Recording pointers{record_command(
        {pid, "-F", "499", "--threads", "--annotate", "--agent", "--stacks=fp", "-o", folder / "x.folded"})};
    Background map{{built("perf-java"), "map", pid, "--via", "agent", "--timeout", "90"}};
    // Wrong names come a few at a time, so 0.1% needs thousands of samples.
    expect_true_in_each_way(jvm,
                            {{"--agent", "--stacks=full"},
                             {"--no-agent", sampler_from_outside(), "--stacks=auto"},
                             {"--no-agent", "--sampler=perf"},
                             {"--sampler=timer"}},
                            10, judge_churn);
    EXPECT_EQ(map.child().wait(), 0) << map.output();
    ASSERT_TRUE(ended_well(pointers.end_after(jvm, 0)));
    expect_true("--agent --stacks=fp", Folded{read_file(folder / "x.folded")}, judge_newest_of_churn);
}

Verdict judge_redefined(const JudgedStack& stack) {
    const std::string work = "Redefined$Work.";
    return stack.thread != "worker"
               ? Verdict::not_scored
               : stack.along({work + "forever;" + work + "add;" + work + "addMany",
                              work + "forever;" + work + "subtract;" + work + "subtractMany"});
}

Words with_java_agent(const Words& arguments) {
    return Words{"-javaagent:" + in_build_folder("tests/redefined.jar")} + arguments;
}

EVERY_JDK_SUITE(NamesInTime);

TEST_P(NamesInTime, UnloadedClassesKeepTheirNames) {
    const Workload jvm{jdk(), {"-Xmx64m", "Churn", "280"}};
    expect_churn_named(jvm.pid());
}

TEST_P(NamesInTime, RetransformedMethodsKeepTheirNames) {
    const Workload interpreted{jdk(), with_java_agent({"-Xint", "Redefined", "200"})};
    expect_true_under_each_sampler(interpreted.pid(), 2.5, judge_redefined);
}

TEST_P(NamesInTime, RetransformedMethodsKeepTheirNamesAcrossCollections) {
    const Workload jvm{jdk(), with_java_agent({"Redefined", "200", "gc"})};
    expect_true_under_each_sampler(jvm.pid(), 2.5, judge_redefined);
}

TEST_P(NamesInTime, InterpretedClassesKeepTheirNamesWhereTheJvmCountsNothing) {
    const Workload jvm{jdk(), {"-XX:-UsePerfData", "Unloaded"}};
    expect_true_under_each_sampler(jvm.pid(), 4, [](const JudgedStack& stack) {
        return stack.thread.starts_with("Gen")
                   ? stack.along({"Unloaded$" + stack.thread + ".run;Unloaded.work"})
               : contains(stack.java, "Unloaded.work") ? Verdict::unnamed
                                                       : Verdict::not_scored;
    });
}

TEST(NamesWhereTheJvmCountsNothing, RetransformedMethodsKeepTheirs) {
    const Workload jvm{default_jdk(),
                       with_java_agent({"-XX:-UsePerfData", "-Xint", "Redefined", "200", "gc"})};
    expect_true_under_each_sampler(jvm.pid(), 5, judge_redefined);
}

TEST(NamesInAContainer, UnloadedClassesKeepTheirNames) {
    NEED_ROOT("A container needs root");
    const OpenCopy copy;
    ASSERT_TRUE(ended_well(
        run_program({"sh", "-c", R"(cp "$0"/Churn*.class "$1")", workload_classes(), copy.path()})));
    Background container{unshared({"--pid", "--mount-proc"}, own_tmp()) +
                         copy.java(default_jdk(), {"Churn", "280"})};
    container.wait_for_output("ready");
    const pid_t jvm = innermost_process(container.pid());
    const PidFiles files{jvm};
    expect_churn_named(jvm);
}

TEST(NamesInASmallCodeCache, JavacsFramesAreNamed) {
    const Workload jvm{
        default_jdk(),
        {"-XX:ReservedCodeCacheSize=8m", "-XX:+PreserveFramePointer", "JavacLoop", "1", "280",
         in_checkout("tests/workloads/Churn.java"), in_checkout("tests/workloads/Restless.java")}};
    const TempFolder folder;
    Recording full{
        record_command({jvm.pid_text(), "--agent", "-F", "299", "--annotate", "-o", folder / "full.folded"})};
    Recording pointers{record_command({jvm.pid_text(), "--agent", "--stacks", "fp", "-F", "299", "--annotate",
                                       "-o", folder / "fp.folded"})};
    ASSERT_TRUE(ended_well(full.end_after(jvm.pid(), 6)));
    ASSERT_TRUE(ended_well(pointers.end_after(jvm.pid(), 0)));

    for (const char* name : {"full.folded", "fp.folded"}) {
        double compiled = 0;
        double unnamed = 0;
        const Folded stacks{read_file(folder / name)};
        for (const auto& [stack, count] : stacks.lines()) {
            for (const std::string_view frame : split(stack, ";")) {
                compiled += frame.ends_with("_[j]") ? count : 0;
                unnamed += frame.starts_with("[unknown") && contains(stack, "com.sun.tools") ? count : 0;
            }
        }
        fmt::print("{}: {} compiled frames, {} unnamed\n", name, compiled, unnamed);
        EXPECT_GT(compiled, 1000);
        EXPECT_LT(unnamed, 0.01 * compiled);
    }
}

}  // namespace
}  // namespace perf_java::test

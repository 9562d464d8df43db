#include <fmt/core.h>

#include <list>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// A generated class is called by Churn's lambda. Without frame pointers, that one's own caller is junk.
/// Time in deoptimisation is the JVM's.
bool may_be_in_unnamed_class(const std::string& stack) {
    const size_t caller = stack.rfind("Churn.lambda");
    return !contains(stack, "DeoptimizationBlob") &&
           stack.find("[unknown", caller == std::string::npos ? 0 : caller) != std::string::npos;
}

/// Of the samples in Churn's generated classes, those with their thread's number, another, or no name.
struct ChurnScore {
    double right = 0;
    double wrong = 0;
    double unnamed = 0;

    explicit ChurnScore(const Folded& stacks) {
        for (const auto& [stack, count] : stacks.lines()) {
            const size_t frame = stack.find("Churn$Gen");
            if (!stack.starts_with("Gen")) {
                continue;
            }
            if (frame != std::string::npos) {
                (stack.substr(frame + 6, 7) == stack.substr(0, 7) ? right : wrong) += count;
            } else if (may_be_in_unnamed_class(stack)) {
                unnamed += count;
            }
        }
    }

    double total() const { return right + wrong + unnamed; }
};

/// Five recordings and a plain map run at once, and so must not disturb each other either.
void expect_churn_named(pid_t jvm) {
    const std::vector<std::pair<Words, double>> ways{
        {{"--agent", "--stacks", "fp"}, 0.98},
        {{"--agent", "--stacks", "full"}, 0.98},
        {{"--no-agent", sampler_from_outside(), "--stacks=auto"}, 0.95},
        {{"--no-agent", "--sampler=perf"}, 0.95},
        {{"--sampler=timer"}, 0.95}};
    const TempFolder folder;
    const std::string pid = std::to_string(jvm);
    const auto path_of = [&](const Words& flags) { return folder / (flags.back() + ".folded"); };
    std::list<Recording> recordings;
    for (const auto& [flags, least] : ways) {
        recordings.emplace_back(
            record_command(Words{pid, "-F", "499", "--threads", "-o", path_of(flags)} + flags));
    }
    EXPECT_TRUE(ended_well(run_perf_java({"map", pid, "--via", "agent", "--timeout", "90"})));
    // Wrong names come a few at a time, so 0.2% needs thousands of samples.
    let_run(jvm, 10);
    for (const Recording& recording : recordings) {
        recording.interrupt();
    }
    for (const auto& [flags, least] : ways) {
        ASSERT_TRUE(ended_well(recordings.front().result()));
        recordings.pop_front();
        const ChurnScore score{Folded{read_file(path_of(flags))}};
        fmt::print("{}: {} right, {} wrong, {} unnamed\n", join(flags, " "), score.right, score.wrong,
                   score.unnamed);
        EXPECT_GT(score.total(), 100);
        EXPECT_GE(score.right, least * score.total());
        EXPECT_LE(score.wrong, 0.002 * score.total());
    }
}

EVERY_JDK_SUITE(NamesInTime);

TEST_P(NamesInTime, UnloadedClassesKeepTheirNames) {
    const Workload jvm{jdk(), {"-Xmx64m", "Churn", "280"}};
    expect_churn_named(jvm.pid());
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

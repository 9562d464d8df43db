#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {

namespace {

double self_time(const Folded& stacks, const std::string& frame) {
    return stacks.count_if([&](const std::string& stack) { return stack.ends_with(frame); }) / stacks.total();
}

EVERY_JDK_SUITE(InlinedLoops);

// Under this collector a counted loop has no safepoint, and so no record.
TEST_P(InlinedLoops, AreMarkedUntilTheyAreCompiledAgain) {
    const Workload jvm{jdk(), {"-XX:+UseSerialGC", "-Xbatch", "-XX:-TieredCompilation", "Split", "280"}};
    let_run(jvm.pid(), 1);
    const TempFolder folder;
    Recording first{
        record_command({jvm.pid_text(), "-F", "499", "-o", folder / "x.folded", "-o", folder / "x.txt"})};
    EXPECT_THAT(first.end_after(jvm.pid(), 0.5).out,
                testing::ContainsRegex(
                    "[0-9]+% of the profile is .inlined code., most of all in Split.*--recompile"));
    const Folded marked{read_file(folder / "x.folded")};
    EXPECT_LT(self_time(marked, "Split.runUntil") + self_time(marked, "Split.round"), 0.05);
    EXPECT_GT(self_time(marked, "[inlined code]"), 0.9);
    EXPECT_THAT(read_file(folder / "x.txt"),
                AllOf(HasSubstr("[inlined code] in Split."),
                      HasSubstr("Split.heavy, Split.medium, Split.light, Split.spin)")));

    Recording second{record_command({jvm.pid_text(), "--recompile", "-F", "999", "-o", folder / "x.folded"})};
    EXPECT_THAT(second.end_after(jvm.pid(), 2).out,
                AllOf(HasSubstr("compile 1 method again"), Not(HasSubstr("inlined code"))));
    EXPECT_TRUE(is_split(Folded{read_file(folder / "x.folded")}));
    // The new code keeps its records.
    EXPECT_EQ(stacks_of_jvm(jvm.pid(), {}, 0.3).count("[inlined code]"), 0);
}

TEST(InlinedLoopsWithSafepoints, NeedNoMarkAndGetNoWarning) {
    const Workload jvm{default_jdk(), {"-XX:+UseG1GC", "Split", "280"}};
    let_run(jvm.pid(), 1);
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "-F", "999", "-o", folder / "x.folded"})};
    EXPECT_THAT(recording.end_after(jvm.pid(), 2).out, Not(HasSubstr("warning")));
    EXPECT_TRUE(is_split(Folded{read_file(folder / "x.folded")}));
}

// With an agent from its start, the JVM drops only the code of the class that is retransformed.
TEST(Recompiling, SparesAClassWhoseRunningLoopWouldGoOnInterpreted) {
    // After many short calls, the long one begins in compiled code.
    for (const char* short_calls : {"0", "500000"}) {
        const Workload jvm{default_jdk(),
                           {"-javaagent:" + in_build_folder("tests/redefined.jar"), "-XX:+UseSerialGC",
                            "-Xbatch", "TightLoop", short_calls}};
        let_run(jvm.pid(), 0.5);
        const TempFolder folder;
        Recording recording{
            record_command({jvm.pid_text(), "--recompile", "--annotate", "-o", folder / "x.folded"})};
        EXPECT_THAT(recording.end_after(jvm.pid(), 0.5).out, HasSubstr("TightLoop.run is left as it is"));
        EXPECT_EQ(Folded{read_file(folder / "x.folded")}.count("TightLoop.run_[0]"), 0);
    }
}

TEST(Recompiling, IsRefusedWithoutTheAgent) {
    EXPECT_TRUE(refused(run_perf_java({"record", "1", "--recompile", "--no-agent"}),
                        "--recompile needs the agent", 2));
}

}  // namespace

}  // namespace perf_java::test

// The JVM's verifier is the judge of the rewriter.

#include <csignal>

#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

/// Has `Verified` do its work before, under and after a recording, and under one from its start.
void expect_same_results(const Jdk& jdk, const Words& arguments, const std::string& pattern,
                         double least_calls) {
    const Words program = Words{"-Xverify:all", "-XX:+IgnoreUnrecognizedVMOptions",
                                "-XX:+EnableDynamicAgentLoading", "-XX:TieredStopAtLevel=1"} +
                          arguments;
    const TempFolder folder;
    const Words flags{"-e", "calls", "--instrument", pattern, "--view", "calls", "-o", folder / "calls.txt"};
    const auto expect_all_rewritten = [&](const std::string& status) {
        for (const std::string_view line : split(status, "\n")) {
            // A few of H2's classes need Lucene or JTS, which are not there.
            EXPECT_TRUE(!contains(line, "Left alone") ||
                        contains(line, "failed to link or to initialise: org.h2"))
                << line;
        }
        std::string calls{split(std::string_view{status}.substr(status.rfind(".txt: ") + 6), " ").at(0)};
        std::erase(calls, ',');
        EXPECT_GT(parse_integer<int64_t>(calls).value_or(0), least_calls) << status;
    };
    Workload jvm{jdk, program};
    const auto work = [&] {
        const size_t before = jvm.output().size();
        jvm.type("\n");
        EXPECT_TRUE(
            eventually([&] { return jvm.output().size() > before && jvm.output().ends_with("all done\n"); }));
        return jvm.output().substr(before);
    };
    const std::string expected = work();
    ASSERT_THAT(expected, testing::MatchesRegex("linked [0-9]{3,}\nresult [^\n]+\nall done\n"));

    Background recorder{Words{built("perf-java"), "record", jvm.pid_text()} + flags};
    recorder.wait_for_output("Recording");
    EXPECT_EQ(work(), expected);
    recorder.child().signal(SIGINT);
    EXPECT_EQ(recorder.child().wait(), 0);
    expect_all_rewritten(recorder.output());
    EXPECT_EQ(work(), expected);

    const Finished from_start =
        run_perf_java(Words{"record"} + flags + Words{"--"} + java_command(jdk, program), "\n");
    EXPECT_EQ(from_start.out, "ready\n" + expected);
    expect_all_rewritten(from_start.err);
}

JDK_SUITE(Rewriting, 11, 27);

TEST_P(Rewriting, AllOfJavacPassesVerificationAndChangesNoResult) {
    const TempFolder classes;
    expect_same_results(
        jdk(),
        {"Verified", "jdk.compiler", "javac", classes.path(), in_checkout("tests/workloads/Counted.java")},
        R"(^com\.sun\.(tools|source)\.)", 1e6);
}

TEST_P(Rewriting, AllOfH2PassesVerificationAndChangesNoResult) {
    const std::string jar = "/usr/share/java/h2.jar";
    expect_same_results(jdk(), {"-cp", workload_classes() + ':' + jar, "Verified", jar, "h2"},
                        R"(^org\.h2\.)", 1e6);
}

TEST_P(Rewriting, KeepsEveryMutantValidThatWasValid) {
    const Words command = java_command(jdk(), {"Mutants", "8000"});
    const std::string valid = output_of(command);
    const Finished run = run_perf_java(
        Words{"record", "-e", "calls", "--instrument", R"(^Mutants\$)", "-o", "/dev/null", "--"} + command);
    ASSERT_EQ(run.out.size(), valid.size()) << run.err;
    EXPECT_GT(std::ranges::count(valid, '1'), 1000);
    for (size_t mutant = 0; mutant < valid.size(); ++mutant) {
        ASSERT_GE(run.out[mutant], valid[mutant]) << mutant;
    }
}

}  // namespace
}  // namespace perf_java::test

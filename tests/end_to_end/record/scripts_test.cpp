#include <sys/stat.h>

#include <map>

#include "os/output_file.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/terminal.h"

namespace perf_java::test {
namespace {

const Words exact_flags{"-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:+DebugNonSafepoints"};
const Words never_inlined{"-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Split::*"};
const Words long_split{"Split", "280"};

/// A script runs in `folder` and keeps its files there. Only Ctrl-C ends its recording.
ChildOptions script_in(const TempFolder& folder, const Words& variables = {}) {
    return {.environment = Words{"JAVA_HOME", "HOME=" + folder.path(), "PERF_JAVA_TMP=" + folder.path(),
                                 "PERF_RECORD_SECONDS=250", "PERF_RECORD_FREQ=1999"} +
                           variables,
            .folder = folder.path()};
}

struct Flames {
    Finished run;
    Folded stacks;
    std::string svg;
};

/// The default time gives 2,400 samples, at which 5 points are 5 standard deviations of a 60% share.
Flames flames_of(const Workload& jvm, const Words& variables = {}, double cpu_seconds = 1.2,
                 const Words& perf_flags = {}) {
    const TempFolder folder;
    const Finished run =
        Recording{Words{built("perf-java-flames"), jvm.pid_text()} + perf_flags, script_in(folder, variables)}
            .end_after(jvm.pid(), cpu_seconds);
    EXPECT_TRUE(ended_well(run));
    EXPECT_TRUE(has_file(folder / ("perf-" + jvm.pid_text() + ".data")));
    return {run, Folded{read_file(folder / ("out-" + jvm.pid_text() + ".collapsed"))},
            read_file(folder / ("flamegraph-" + jvm.pid_text() + ".svg"))};
}

/// Returns once C2 has had the time to compile all of Split.
void warm_up(const Workload& jvm) {
    let_run(jvm.pid(), 0.3);
}

void write_script(const std::string& path, const std::string& body) {
    write_file(path, "#!/bin/sh\n" + body + "\n");
    chmod(path.c_str(), 0755);
}

EVERY_JDK_SUITE(FlamesScript);

TEST_P(FlamesScript, ShowsSplitsSharesThroughInlinedFrames) {
    const Workload jvm{jdk(), Words{"-Xbatch"} + exact_flags + long_split};
    warm_up(jvm);
    const Flames flames = flames_of(jvm);

    EXPECT_TRUE(is_split(flames.stacks));
    EXPECT_THAT(flames.svg, AllOf(HasSubstr("<title>Split.heavy ("), HasSubstr(" samples, ")));
    EXPECT_THAT(flames.run.out, AllOf(HasSubstr("Flame graph: /"), Not(HasSubstr("-XX:"))));
    EXPECT_THAT(read_file(jvm.map_path()), HasSubstr("LSplit;::"));
}

TEST_P(FlamesScript, ShowsSplitsSharesWithoutFramePointers) {
    const std::map<int, std::string> collectors{{8, "Parallel"}, {11, "Serial"}, {17, "Z"},
                                                {21, "G1"},      {25, "Z"},      {27, "G1"}};
    const Workload jvm{
        jdk(), Words{"-Xbatch", "-XX:+Use" + collectors.at(GetParam()) + "GC"} + never_inlined + long_split};
    const Flames flames = flames_of(jvm);

    EXPECT_TRUE(is_split(flames.stacks));
    EXPECT_GT(flames.stacks.count("Split.main"), 0.9 * flames.stacks.count("Split.spin"));
}

TEST(Scripts, FlamesShowSplitsSharesWithDefaultFlagsUnderG1) {
    const Workload jvm{default_jdk(), Words{"-XX:+UseG1GC"} + long_split};
    let_run(jvm.pid(), 1);
    EXPECT_TRUE(is_split(flames_of(jvm).stacks));
}

TEST(Scripts, FlamesFollowTheVariablesOfPerfMapAgent) {
    const Workload jvm{default_jdk(), never_inlined + long_split};
    const TempFolder checkout;
    write_script(checkout / "flamegraph.pl", R"(echo "drawn with $1"; [ $# = 1 ] || cat "$3")");
    const Flames flames = flames_of(jvm,
                                    {"PERF_MAP_OPTIONS=msig,dottedclass", "PERF_COLLAPSE_OPTS=--tid",
                                     "PERF_FLAME_OPTS=--inverted", "FLAMEGRAPH_DIR=" + checkout.path()},
                                    0.2);

    EXPECT_THAT(flames.svg,
                AllOf(testing::StartsWith("drawn with --inverted\n"), HasSubstr("LSplit:::heavy")));
    EXPECT_GT(flames.stacks.count("-" + jvm.pid_text() + "/"), 0);
    EXPECT_THAT(read_file(jvm.map_path()), HasSubstr("LSplit;::spin(JI)J"));
}

TEST(Scripts, FramePointersComeWithANoteThatNamesTheFlag) {
    const Workload jvm{default_jdk(), long_split};
    for (const Flames& flames :
         {flames_of(jvm, {"PERF_JAVA_STACKS=fp"}, 0.1), flames_of(jvm, {}, 0.1, {"--call-graph", "fp"})}) {
        EXPECT_THAT(flames.run.out,
                    AllOf(HasSubstr("frame pointers"), HasSubstr("-XX:+PreserveFramePointer")));
        EXPECT_GT(flames.stacks.count("Split."), 0);
    }
}

TEST(Scripts, ReportStackShowsWholeCallGraphsInStockPerf) {
    const Workload jvm{default_jdk(), never_inlined + long_split};
    const TempFolder folder;
    const Finished run =
        Recording{{built("perf-java-report-stack"), jvm.pid_text()}, script_in(folder)}.end_after(jvm.pid(),
                                                                                                  0.3);

    EXPECT_TRUE(ended_well(run));
    EXPECT_THAT(run.out,
                AllOf(HasSubstr("# Samples"), HasSubstr("LSplit;::main"), HasSubstr("LSplit;::heavy")));
}

TEST(Scripts, WorkForAnOrdinaryUserThroughLinks) {
    const Words user = geteuid() == 0 ? as_user(54322, 54322) : Words{};
    const OpenCopy copy;
    const TempFolder links;
    ASSERT_TRUE(ended_well(run_program({"cp", built("create-links-in"), copy.path()})));
    ASSERT_TRUE(ended_well(run_program({copy / "create-links-in", links.path()})));
    Background jvm{user + copy.java(default_jdk(), {"Waiting", "busy"})};
    jvm.wait_for_output("ready");

    const Finished run = Recording{user + Words{links / "perf-java-flames", jvm.pid_text()},
                                   script_in(links, {"PERF_RECORD_FREQ=499"})}
                             .end_after(jvm.pid(), 0.3);
    ASSERT_TRUE(ended_well(run));
    const Folded stacks{read_file(links / ("out-" + jvm.pid_text() + ".collapsed"))};
    EXPECT_GT(stacks.count("Waiting.main"), stacks.total() / 2);
}

TEST(Scripts, TopShowsJavaNamesInATerminal) {
    const Workload jvm{default_jdk(), Words{"-Xbatch"} + never_inlined + long_split};
    const TempFolder home;
    const Terminal terminal{{"env", "HOME=" + home.path(), built("perf-java-top"), jvm.pid_text()}};
    terminal.wait_for_text("LSplit;::spin");
    // perf drops a key that comes while it draws.
    EXPECT_TRUE(eventually([&] {
        terminal.press({"q"});
        return !contains(terminal.screen(), "Overhead");
    }));
    EXPECT_EQ(terminal.exit_status(), 0);
}

TEST(Scripts, TopFitsItsBuffersToWhatAnOrdinaryUserMayLock) {
    const Words user = geteuid() == 0 ? as_user(54323, 54323) : Words{};
    const OpenCopy copy;
    Background jvm{user + copy.java(default_jdk(), {"-Xbatch", "Waiting", "busy"})};
    jvm.wait_for_output("ready");
    // perf reads the map once, so the loop must be compiled by then.
    let_run(jvm.pid(), 1);
    const Terminal terminal{Words{"prlimit", "--memlock=2097152"} + user +
                            Words{"env", "HOME=/nowhere", copy / "perf-java-top", jvm.pid_text()}};
    terminal.wait_for_text("LWaiting;::");
}

TEST(Scripts, TopNamesTheFlagThatItsCallGraphsNeed) {
    const Workload jvm{default_jdk(), {"-Xbatch", "Waiting"}};
    const Finished run =
        run_program({built("perf-java-top"), jvm.pid_text(), "-g"}, "", {.environment = {"PERF=echo"}});
    const std::string buffer = geteuid() == 0 ? "" : "(-m[0-9]+K )?";
    EXPECT_THAT(run.out, testing::MatchesRegex("top " + buffer + "-p " + jvm.pid_text() + " -g\n"));
    EXPECT_THAT(run.err, HasSubstr("-XX:+PreserveFramePointer"));
}

TEST(Scripts, RefuseBadInputAndLeaveTheTargetAndEarlierOutput) {
    Workload jvm{default_jdk(), {"-Xbatch", "Waiting"}};
    Background sleeper{{"sleep", "280"}};
    const TempFolder folder;
    write_file(folder / "old.svg", "earlier");
    write_script(folder / "refused-perf", "echo 'Consider adjusting perf_event_paranoid' >&2; exit 255");
    const auto flames = [&](const Words& arguments, const Words& variables = {}) {
        return run_program(Words{built("perf-java-flames")} + arguments, "",
                           script_in(folder, Words{"PERF_FLAME_OUTPUT=old.svg"} + variables));
    };
    const Words pid{jvm.pid_text()};

    EXPECT_TRUE(refused(flames({}), "No pid", 2));
    EXPECT_TRUE(refused(flames({"12x"}), "'12x' is not a pid", 2));
    EXPECT_TRUE(refused(flames({"4194305"}), "4194305"));
    EXPECT_TRUE(refused(flames({sleeper.pid_text()}), "JVM"));
    EXPECT_TRUE(refused(flames(pid, {"PERF=/no/perf"}), "Cannot run /no/perf"));
    EXPECT_TRUE(refused(flames(pid, {"PERF=" + folder / "refused-perf"}), "The kernel refused"));
    EXPECT_TRUE(refused(flames(pid, {"PERF_RECORD_SECONDS=soon"}), "PERF_RECORD_SECONDS", 2));
    EXPECT_TRUE(refused(flames(pid, {"PERF_RECORD_FREQ=0"}), "PERF_RECORD_FREQ", 2));
    EXPECT_TRUE(refused(flames(pid, {"PERF_JAVA_STACKS=all"}), "PERF_JAVA_STACKS", 2));
    EXPECT_TRUE(refused(flames(pid, {"PERF_FLAME_OPTS=--no-such"}), "PERF_FLAME_OPTS", 2));
    EXPECT_TRUE(refused(flames(pid, {"PERF_COLLAPSE_OPTS=--no-such"}), "PERF_COLLAPSE_OPTS", 2));
    EXPECT_TRUE(refused(flames(pid, {"FLAMEGRAPH_DIR=/no/folder"}), "FLAMEGRAPH_DIR", 2));
    EXPECT_TRUE(
        refused(flames(pid, {"PERF_FLAME_OUTPUT=/no/folder/x.svg"}), "Cannot write /no/folder/x.svg"));
    EXPECT_TRUE(
        refused(flames(pid + Words{"-e", "alignment-faults"}, {"PERF_RECORD_SECONDS=0.1"}), "no samples"));

    EXPECT_EQ(read_file(folder / "old.svg"), "earlier");
    EXPECT_TRUE(sleeper.is_alive());
    EXPECT_TRUE(jvm.is_alive());
    EXPECT_EQ(jvm.output(), "ready\n");
}

}  // namespace
}  // namespace perf_java::test

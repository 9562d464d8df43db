#include <fmt/core.h>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/terminal.h"

namespace perf_java::test {
namespace {

const Words busy_program{"-Xbatch", "Waiting", "busy"};

double samples_with(const std::string& folded_path, std::string_view part) {
    return Folded{read_file(folded_path)}.count(part);
}

size_t socket_count(pid_t pid) {
    return split(run_program({"find", fmt::format("/proc/{}/fd", pid), "-lname", "socket:*"}).out, "\n")
        .size();
}

EVERY_JDK_SUITE(RecordACommand);

TEST_P(RecordACommand, NamesTheMethodsOfAJvmThatHasExited) {
    const TempFolder folder;
    const Finished run =
        run_program(record_command({"-F", "499", "-o", folder / "x.svg", "-o", folder / "x.data", "--"}) +
                    java_command(jdk(), {"-Xcheck:jni", "Split", "1"}));
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(read_file(folder / "x.svg"), AllOf(HasSubstr("Split.main"), HasSubstr("Split.spin")));
    EXPECT_THAT(run.err,
                testing::ContainsRegex(" samples, [0-9,]+ lost, [0-9,]+ cut stacks, [0-9,]+ unnamed frames"));
    EXPECT_THAT(run.out, Not(HasSubstr("FATAL")));
    EXPECT_THAT(run_perf_java({"report", folder / "x.data", "--format", "folded"}).out,
                HasSubstr("Split.spin"));
}

TEST(Record, GivesEveryOutputAllTheEventsOfAPerfData) {
    const TempFolder folder;
    // The first event never happens.
    const Finished run =
        run_program(record_command({"-e", "alignment-faults,page-faults,cpu-clock", "-F", "999", "-o",
                                    folder / "x.data", "-o", folder / "%e.folded", "--"}) +
                    java_command(default_jdk(), {"-version"}));
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(run.err, AllOf(Not(HasSubstr("dropped")),
                               testing::ContainsRegex("page-faults[:u]* [0-9,]+ events, cpu-clock")));
    EXPECT_THAT(run.err, testing::ContainsRegex("page-faults[:u]*.folded and .*cpu-clock[:u]*.folded"));
}

TEST(Record, CoversTheJvmsThatACommandStartsAndPassesOnItsStatus) {
    const TempFolder folder;
    const Words script{"sh", "-c", R"("$@" Split 1 & "$@" Churn 1; wait; exit 7)", "sh"};
    const Finished run = run_program(record_command({"-F", "499", "-o", folder / "x.folded", "--"}) + script +
                                     java_command(default_jdk(), {}));
    EXPECT_EQ(run.status, 7) << run.err;
    EXPECT_GT(samples_with(folder / "x.folded", "Split.spin"), 0);
    EXPECT_GT(samples_with(folder / "x.folded", "Churn$Gen0001.applyAsLong"), 0);
    EXPECT_TRUE(
        refused(run_perf_java({"record", "-o", folder / "y.svg", "--", "/no/java"}), "Cannot run /no/java"));
}

TEST(Record, NamesBothJvmsWhenOneTakesTheOthersPlace) {
    const TempFolder folder;
    ASSERT_TRUE(ended_well(
        run_program(record_command({"-F", "499", "-o", folder / "x.folded", "--"}) +
                    java_command(default_jdk(), {"Relaunch", in_build_folder("tests/librelaunch.so")}))));
    EXPECT_GT(samples_with(folder / "x.folded", "Relaunch.main"), 0);
    EXPECT_GT(samples_with(folder / "x.folded", "Split.main"),
              2 * samples_with(folder / "x.folded", "[truncated]"));
}

TEST(Record, PassesSigtermToTheCommandAndStillWrites) {
    const TempFolder folder;
    Background record{record_command({"-F", "499", "-o", folder / "x.folded", "--"}) +
                      java_command(default_jdk(), {"Split", "280"})};
    record.wait_for_output("ready");
    record.child().signal(SIGTERM);
    EXPECT_EQ(record.child().wait(), 128 + SIGTERM) << record.output();
    EXPECT_GT(samples_with(folder / "x.folded", "Split.spin"), 0);
}

TEST(Record, ShowsProgressOnATerminalAndWritesAPageByDefault) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    const Terminal terminal{Words{"env", "-C", folder.path()} + record_command({jvm.pid_text()})};
    terminal.wait_for_text("Ctrl-C ends it");
    let_run(jvm.pid(), 0.2);
    terminal.press({"C-c"});
    EXPECT_EQ(terminal.exit_status(), 0);
    EXPECT_THAT(terminal.screen(), HasSubstr("Wrote profile-" + jvm.pid_text() + ".html"));
    EXPECT_THAT(read_file(folder / ("profile-" + jvm.pid_text() + ".html")), HasSubstr("<html"));
}

TEST(Record, KeepsTheProfileOfAJvmThatIsKilledBesideADebugger) {
    Workload jvm{
        default_jdk(),
        Words{"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"} + busy_program};
    const TempFolder folder;
    Recording agent{
        record_command({jvm.pid_text(), "--agent", "--stacks", "fp", "-o", folder / "agent.folded"})};
    Recording memory{record_command({jvm.pid_text(), "--no-agent", "-o", folder / "memory.folded"})};
    let_run(jvm.pid(), 3);
    jvm.child().signal(SIGKILL);

    EXPECT_TRUE(ended_well(agent.result()));
    EXPECT_TRUE(ended_well(memory.result()));
    EXPECT_THAT(agent.output(), HasSubstr("has exited"));
    EXPECT_GT(samples_with(folder / "agent.folded", "Waiting."), 50);
    EXPECT_GT(samples_with(folder / "memory.folded", "Waiting.main"), 50);
}

TEST(Record, LeavesNoPerfAndAnIdleAgentWhenKilled) {
    Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    Recording recording{record_command(
        {jvm.pid_text(), "--sampler=perf", "--agent", "-o", folder / "x.svg", "-o", folder / "x.data"})};
    const std::vector<pid_t> perfs = perf_children(recording.pid());
    const size_t sockets = socket_count(jvm.pid());
    ASSERT_EQ(perfs.size(), 1);
    recording.child().signal(SIGKILL);

    EXPECT_TRUE(eventually([&] { return !is_live_process(perfs.front()); }));
    EXPECT_TRUE(eventually([&] { return socket_count(jvm.pid()) < sockets; }));
    EXPECT_EQ(run_program({"ls", "-A", folder.path()}).out, "");
    EXPECT_TRUE(jvm.is_alive());
    EXPECT_EQ(jvm.output(), "ready\n");
}

TEST(Record, GivesUpAtASecondCtrlC) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "--sampler=perf", "-o", folder / "x.svg"})};
    kill(perf_children(recording.pid()).at(0), SIGSTOP);

    EXPECT_TRUE(eventually([&] {
        recording.interrupt();
        return !recording.is_alive();
    }));
    EXPECT_EQ(recording.result().status, 128 + SIGINT);
}

TEST(Record, WritesWhatItHasWhenPerfIsKilled) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    Recording recording{
        record_command({jvm.pid_text(), "--sampler=perf", "-F", "999", "-o", folder / "x.folded"})};
    let_run(jvm.pid(), 3);
    kill(perf_children(recording.pid()).at(0), SIGKILL);

    EXPECT_TRUE(refused(recording.result(), "The recording is cut short: perf was ended by signal 9"));
    EXPECT_GT(samples_with(folder / "x.folded", "Waiting.main"), 0);
}

TEST(Record, FailsWhenPerfIsKilledBetweenPeriods) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    Recording recording{
        record_command({jvm.pid_text(), "--sampler=perf", "--every", "1", "-o", folder / "%t.folded"})};
    recording.wait_for_output("Wrote");
    kill(perf_children(recording.pid()).at(0), SIGKILL);
    EXPECT_TRUE(refused(recording.result(), "error: perf was ended by signal 9"));
}

TEST(Record, JoinsTheDeferredUserFramesOfANewPerf) {
    NEED_PERF("new-perf");
    const TempFolder folder;
    const Words program = java_command(default_jdk(), {"-XX:+PreserveFramePointer", "Split", "1"});
    const Finished run =
        run_program(Words{fetched("new-perf"), "record", "--call-graph", "fp,defer", "-e", "cpu-clock:u",
                          "-F", "499", "--no-bpf-event", "-o", folder / "x.data", "--"} +
                    program);
    ASSERT_TRUE(ended_well(run));
    if (!contains(run_program({fetched("new-perf"), "report", "--stats", "-i", folder / "x.data"}).out,
                  "CALLCHAIN_DEFERRED")) {
        GTEST_SKIP() << "This kernel defers no call chains";
    }
    const std::string script =
        run_program({fetched("new-perf"), "script", "--no-inline", "-i", folder / "x.data"}).out;
    const Folded expected{run_perf_java({"report", "--format=folded"}, script).out};
    const Folded joined{run_perf_java({"report", "--format=folded", folder / "x.data"}).out};
    EXPECT_EQ(joined.total(), expected.total());
    EXPECT_GT(expected.count("JavaMain"), 100);
    EXPECT_EQ(joined.count("JavaMain"), expected.count("JavaMain"));
}

TEST(Record, DescribesTheProcessItselfWhenPerfKeepsLosingThreads) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    const std::string perf = stand_in_perf(folder, R"sh(#!/bin/sh
case $* in *--synth=no*) exec perf "$@" ;; esac
echo 'WARNING: Ignored open failure for pid 7' >&2
echo 'WARNING: Kernel address maps are restricted, check /proc/sys/kernel/perf_event_paranoid.' >&2
exit 255
)sh");
    Recording recording{record_command({jvm.pid_text(), "-o", folder / "x.folded"}), {.environment = {perf}}};

    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0.3)));
    EXPECT_GT(samples_with(folder / "x.folded", "JavaMain;"), 0);
    EXPECT_GT(samples_with(folder / "x.folded", "Waiting.main"), 0);
}

TEST(Record, GivesTheFailureOfAPerfThatMustDescribeTheProcess) {
    const Workload jvm{default_jdk(), busy_program};
    const TempFolder folder;
    const std::string perf = stand_in_perf(folder, R"sh(#!/bin/sh
case $* in *--synth=no*) echo 'Error: unknown option `synth=no' >&2 && exit 129 ;; esac
echo 'The first cause' >&2
exit 255
)sh");

    EXPECT_TRUE(
        refused(run_program(Words{"env", perf} + record_command({jvm.pid_text(), "-d", "1", "-o", "-"})),
                "status 255: The first cause"));
}

TEST(Record, SaysWhenPerfHasTooFewDescriptorsForTheThreads) {
    const Workload jvm{
        default_jdk(),
        {"-XX:+UseParallelGC", "-XX:ParallelGCThreads=120", "-XX:-UseDynamicNumberOfGCThreads", "Waiting"}};
    EXPECT_TRUE(refused(run_program(Words{"prlimit", "--nofile=100"} +
                                    record_command({jvm.pid_text(), "--sampler=perf", "-d", "1", "-o", "-"})),
                        "ran out of file descriptors"));
}

TEST(Record, KeepsTheSamplesElsewhereWhenTheDiskIsFull) {
    const Workload jvm{default_jdk(), busy_program};
    const Finished run =
        Recording{record_command({jvm.pid_text(), "--format", "folded", "-o", "/dev/full"})}.end_after(
            jvm.pid(), 0.2);
    ASSERT_TRUE(refused(run, "The recording is kept"));

    const size_t start = run.out.find("/tmp/perf-java-");
    const std::string kept = run.out.substr(start, run.out.find(' ', start) - start);
    EXPECT_THAT(run_perf_java({"report", kept, "--view", "hot"}).out, HasSubstr("Waiting."));
    unlink(kept.c_str());
}

TEST(Record, RefusesWrongUsageBeforeItLooksForAJvm) {
    const std::vector<std::pair<Words, std::string>> cases{
        {{}, "Say what to record"},
        {{"1", "--all"}, "Say what to record"},
        {{"1", "-d", "soon"}, "-d cannot take 'soon'"},
        {{"1", "-F", "0"}, "-F cannot take 0"},
        {{"1", "--stacks", "deep"}, "--stacks is 'deep'"},
        {{"1", "--agent", "--no-agent"}, "contradict"},
        {{"1", "--sampler", "magic"}, "--sampler is 'magic'"},
        {{"1", "--sampler=timer", "--no-agent"}, "Timers run in the agent"},
        {{"1", "--sampler=timer", "-e", "offcpu"}, "only cpu and wall"},
        {{"1", "--sampler=bpf", "-e", "sched:sched_wakeup"}, "Only perf knows"},
        {{"1", "--sampler=bpf", "--perf-flag=-m8M"}, "Only perf takes"},
        {{"1", "-e", "alloc", "--no-agent"}, "Only the agent"},
        {{"1", "--live"}, "for allocations"},
        {{"1", "-e", "cpu", "-e", "alloc", "-o", "x.svg"},
         "holds one event, and the recording has cpu and alloc"},
        {{"1", "-e", "cpu,,alloc"}, "names no event"},
        {{"1", "-e", "alloc", "--perf-flag=-epage-faults"}, "takes one event"},
        {{"1", "--keep", "3"}, "--keep needs --every"},
        {{"1", "--every", "5", "-o", "x.svg"}, "Each period would replace"},
        {{"1", "--every", "5", "-o", "%t.data"}, "one file"},
        {{"1", "--label", "a=b"}, "for --push"},
        {{"1", "--perf-flag=--switch-output"}, "cannot be used here"}};
    const TempFolder folder;
    for (const auto& [arguments, said] : cases) {
        EXPECT_TRUE(refused(run_program(record_command(arguments), "", {.folder = folder.path()}), said, 2));
    }
}

}  // namespace
}  // namespace perf_java::test

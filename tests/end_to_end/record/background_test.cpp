
#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// A busy JVM, whose recording in the background ends with the test.
class StartAndStop : public testing::Test {
protected:
    ~StartAndStop() override { ask("stop", {"--format", "folded", "-o", "/dev/null"}); }

    Finished ask(const std::string& command, const Words& flags = {}) const {
        return run_perf_java(Words{command, jvm_.pid_text()} + flags);
    }
    double samples_from(const std::string& command) const {
        return Folded{ask(command, {"--format", "folded", "-o", "-"}).out}.count("Waiting.main");
    }

    Workload jvm_{default_jdk(), {"-Xbatch", "Waiting", "busy"}};
};

TEST_F(StartAndStop, DumpLetsTheRecordingGoOnAndStopEndsIt) {
    EXPECT_TRUE(refused(ask("status"), "no background recording"));
    ASSERT_TRUE(ended_well(ask("start")));
    EXPECT_TRUE(refused(ask("start"), "already"));
    EXPECT_THAT(ask("status").out, HasSubstr("is being recorded by process"));

    double dumped = 0;
    ASSERT_TRUE(eventually([&] { return (dumped = samples_from("dump")) > 0; }));
    let_run(jvm_.pid(), 0.3);
    EXPECT_GT(samples_from("stop"), dumped);
    EXPECT_TRUE(refused(ask("dump", {"--format", "folded", "-o", "-"}), "no background recording"));
}

TEST_F(StartAndStop, TheProfileOutlivesTheJvmAndAFailedOutput) {
    ASSERT_TRUE(ended_well(ask("start")));
    ASSERT_TRUE(eventually([&] { return samples_from("dump") > 10; }));
    jvm_.child().signal(SIGKILL);
    jvm_.child().wait();

    EXPECT_TRUE(eventually([&] { return contains(ask("status").out, "has ended"); }));
    EXPECT_TRUE(refused(ask("stop", {"--format", "folded", "-o", "/dev/full"}), "The recording is kept"));
    EXPECT_GT(samples_from("stop"), 10);
}

TEST_F(StartAndStop, AKilledRecorderIsReportedAndCanBeStartedAgain) {
    ASSERT_TRUE(ended_well(ask("start", {"--sampler=perf"})));
    const std::string status = ask("status").out;
    const pid_t recorder = std::stoi(status.substr(status.find("by process ") + 11));
    const pid_t perf = perf_children(recorder).at(0);
    ASSERT_TRUE(eventually([&] { return samples_from("dump") > 0; }));
    kill(recorder, SIGKILL);

    ASSERT_TRUE(eventually([&] { return !is_live_process(recorder) && !is_live_process(perf); }));
    EXPECT_TRUE(refused(ask("stop", {"--format", "folded", "-o", "-"}), "what came after its last dump"));
    EXPECT_TRUE(eventually([&] { return ask("start").status == 0; }));
    let_run(jvm_.pid(), 0.2);
    EXPECT_GT(samples_from("stop"), 0);
}

TEST_F(StartAndStop, StopWritesTheProfileAndFailsIfPerfWasKilled) {
    ASSERT_TRUE(ended_well(ask("start", {"--sampler=perf"})));
    const std::string status = ask("status").out;
    ASSERT_TRUE(eventually([&] { return samples_from("dump") > 0; }));
    kill(perf_children(std::stoi(status.substr(status.find("by process ") + 11))).at(0), SIGKILL);
    ASSERT_TRUE(eventually([&] { return contains(ask("status").out, "has ended"); }));
    const Finished stop = ask("stop", {"--format", "folded", "-o", "-"});
    EXPECT_EQ(stop.status, 1);
    EXPECT_GT(Folded{stop.out}.count("Waiting.main"), 0);
}

TEST(StopOnAFullDisk, HoldsTheRecordingUntilThereIsRoom) {
    NEED_ROOT("A /tmp of its own needs root");
    const OpenCopy copy;
    const Sandbox sandbox;
    Background jvm{sandbox.enter() + copy.java(default_jdk(), {"Waiting", "busy"})};
    jvm.wait_for_output("ready");
    const auto inside = [&](const Words& command) { return run_program(sandbox.enter() + command); };
    const Words stop{
        copy / "perf-java", "stop", sandbox.pid_inside(jvm.pid()), "--format", "folded", "-o", "-"};
    ASSERT_TRUE(ended_well(inside({copy / "perf-java", "start", sandbox.pid_inside(jvm.pid())})));
    let_run(innermost_process(jvm.pid()), 0.2);
    inside({"sh", "-c", "mount -o remount,size=1m /tmp && cat /dev/zero >/tmp/filler"});

    EXPECT_TRUE(refused(inside(stop), "still holds the recording"));
    inside({"rm", "/tmp/filler"});
    EXPECT_GT(Folded{inside(stop).out}.count("Waiting.main"), 0);
}

TEST(AKilledStart, TakesItsUnfinishedRecorderWithIt) {
    const Workload jvm{default_jdk(), {"Waiting"}};
    const TempFolder folder;
    const std::string perf = stand_in_perf(folder, "#!/bin/sh\necho $PPID >\"$0.parent\"; exec sleep 280\n");
    Background start{{built("perf-java"), "start", jvm.pid_text()}, {.environment = {perf}}};
    ASSERT_TRUE(
        eventually([&] { return try_read_file(folder / "perf.parent").value_or("").ends_with('\n'); }));
    const pid_t recorder = std::stoi(read_file(folder / "perf.parent"));
    start.child().signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return !is_live_process(recorder); }, std::chrono::seconds{20}));
}

}  // namespace
}  // namespace perf_java::test

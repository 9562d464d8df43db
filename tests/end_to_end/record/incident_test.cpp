#include <fmt/core.h>

#include "formats/read_profiles.h"
#include "profile/filter.h"
#include "profile/single_waits.h"
#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

// Recordings of several events at once.
namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;

constexpr const char* all_have_started = "Recording cpu too";

std::string first_lines(const std::string& text, size_t count) {
    std::vector<std::string_view> lines = split(text, "\n");
    lines.resize(std::min(lines.size(), count));
    return join({lines.begin(), lines.end()}, "\n");
}

Words events_with_samples(const std::string& path) {
    Words events;
    for (const Profile& track : read_tracks({path}, {})) {
        if (track.total() > 0) {
            events.push_back(track.info.event);
        }
    }
    return events;
}

TEST(Incident, OneRecordingNamesEveryPlantedFaultForRootAndForTheServicesUser) {
    NEED_ROOT("Another user needs root");
    const OpenCopy copy;
    std::string jars = copy.path();
    for (const char* jar :
         {"tomcat10-embed-core", "jakarta-annotation-api", "HikariCP", "h2", "slf4j-api", "slf4j-nop"}) {
        jars += fmt::format(":/usr/share/java/{}.jar", jar);
    }
    ASSERT_TRUE(ended_well(
        run_program({default_jdk().tool("javac"), "-cp", jars, "-d", copy.path(), source_of("Incident")})));
    const Words user = as_user(54331, 54331);
    Workload shop{default_jdk(), {"-cp", jars, "Incident", "serve", copy / "tomcat"}, user};
    const std::string said = shop.output();
    const std::string port = std::to_string(std::stoi(said.substr(said.find("port=") + 5)));
    Workload load{default_jdk(), {"-cp", jars, "Incident", "load", port}};

    for (const Words& who : {user, Words{}}) {
        const std::string path = copy / fmt::format("{}.pb.gz", who.size());
        Recording recording{who +
                            Words{copy / "perf-java", "record", shop.pid_text(), "-e", "all", "-o", path}};
        recording.wait_for_output(all_have_started);
        const auto reports = [&] { return std::ranges::count(load.output(), '\n'); };
        const auto before = reports();
        ASSERT_TRUE(eventually([&] { return reports() > before + 12; }));
        recording.interrupt();
        ASSERT_TRUE(ended_well(recording.result()));

        const std::string screen = first_lines(run_perf_java({"report", path}).out, 24);
        fmt::print("{}\n", screen);
        EXPECT_THAT(screen, ContainsRegex("Incident.validEmail +String.matches"));
        EXPECT_THAT(screen, ContainsRegex("Incident.audit +ReentrantLock.lock"));
        EXPECT_THAT(screen, ContainsRegex("Incident.reserve +Object"));
        EXPECT_THAT(screen,
                    ContainsRegex("Incident.saveOrder +SynchronousQueue.poll in ConcurrentBag.borrow"));
        EXPECT_THAT(screen, ContainsRegex("Incident.buffer +byte\\[\\]"));
        EXPECT_THAT(first_lines(run_perf_java({"report", path, "--view=waits"}).out, 6),
                    HasSubstr("from Incident.remoteTax"));
    }
}

class WaitsOf : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Sampler, WaitsOf, testing::Values("bpf", "perf", "timer"),
                         [](const auto& info) { return info.param; });

TEST_P(WaitsOf, AreIntervalsWithOneStackEach) {
    NEED_ROOT("Context switches need root");
    Workload jvm{default_jdk(), {"Steps"}};
    const TempFolder folder;
    Recording recording{
        record_command({jvm.pid_text(), "-e", "wall", "--sampler", GetParam(), "-o", folder / "x.pb.gz"})};
    jvm.wait_for_output(fmt::format("request {}.", std::ranges::count(jvm.output(), '\n') + 6));
    recording.interrupt();
    ASSERT_TRUE(ended_well(recording.result()));
    const Profile whole = read_profiles({folder / "x.pb.gz"}, {.detail = Detail::times});
    const Profile worker = *filtered(whole, {.threads = {"^worker"}});

    // On a busy machine some windows hold time spent waiting for a processor, which timers only estimate.
    int exact = 0;
    int windows = 0;
    for (auto from = 500ms; from + 500ms < worker.info.duration; from += 50ms, ++windows) {
        uint64_t time = 0;
        failure_of([&] { time = filtered(worker, {.from = from, .to = from + 50ms})->total(); });
        EXPECT_LE(time, 50'000'000);
        exact += time >= 45'000'000 ? 1 : 0;
    }
    fmt::print("{} of {} windows of 50 ms hold 45 ms or more\n", exact, windows);
    EXPECT_GE(exact, 0.9 * windows);

    const Folded stacks{
        run_perf_java({"report", folder / "x.pb.gz", "--include", "slowStep", "--format=folded"}).out};
    EXPECT_GT(std::ranges::max(stacks.lines(), {}, &Folded::Line::count).count, 0.9 * stacks.total());
    EXPECT_GE(single_waits(whole).front().sample.length, 350ms);
    EXPECT_LT(filtered(whole, {.drops_idle = true})->total(), 3 * worker.total());
}

TEST_P(WaitsOf, AreNeverListedAsOneWhenTheyAreMany) {
    NEED_ROOT("Context switches need root");
    Workload jvm{default_jdk(), {"Steps", "tick"}};
    const TempFolder folder;
    ASSERT_TRUE(ended_well(run_perf_java({"record", jvm.pid_text(), "-e", "wall", "--sampler", GetParam(),
                                          "-d", "2", "-o", folder / "x.pb.gz"})));
    const Profile ticks =
        *filtered(read_profiles({folder / "x.pb.gz"}, {.detail = Detail::times}), {.threads = {"^ticker"}});
    // The program says how long its longest wait took, which on a busy machine may be long.
    jvm.wait_for_output(fmt::format("request {}.", std::ranges::count(jvm.output(), '\n') + 1));
    const std::string said = jvm.output();
    const std::chrono::nanoseconds longest{std::stoll(said.substr(said.rfind("longest=") + 8))};
    EXPECT_GT(ticks.total(), 1'000'000'000);
    for (const SingleWait& wait : single_waits(ticks)) {
        ASSERT_LE(wait.sample.length, longest + 25ms);
    }
}

TEST(SeveralEvents, CoverTheCommandOfAnOrdinaryUser) {
    NEED_ROOT("Another user needs root");
    const OpenCopy copy;
    const Finished run =
        run_program(as_user(54332, 54332) +
                    Words{copy / "perf-java", "record", "-e", "all", "-o", copy / "x.pb.gz", "--"} +
                    copy.java(default_jdk(), {"Split", "1"}));
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(events_with_samples(copy / "x.pb.gz"), testing::IsSupersetOf({"cpu", "wall"}));
}

TEST(SeveralEvents, AreKeptByEveryPeriodAndByABackgroundRecording) {
    Workload jvm{default_jdk(), {"JavacLoop", "1", "300", in_checkout("tests/workloads/Steps.java")}};
    const TempFolder folder;
    ASSERT_TRUE(ended_well(run_perf_java({"start", jvm.pid_text(), "-e", "wall", "-e", "alloc,cpu"})));
    Recording periods{record_command({jvm.pid_text(), "-e", "all", "--every", "1", "-o", folder / "%t.pb.gz",
                                      "-o", folder / "%t-%e.folded"})};
    periods.wait_for_output(all_have_started);
    ASSERT_TRUE(eventually([&] { return contains(periods.output(), "-alloc.folded"); }));
    ASSERT_TRUE(ended_well(periods.end_after(jvm.pid(), 0.5)));
    EXPECT_THAT(periods.output(),
                ContainsRegex("Wrote .*: cpu [0-9,]+ samples?, wall .*, alloc .*iB, lock "));

    EXPECT_TRUE(ended_well(run_perf_java({"dump", jvm.pid_text(), "-o", folder / "dump.pb.gz"})));
    EXPECT_THAT(run_perf_java({"status", jvm.pid_text()}).out,
                ContainsRegex("wall,alloc,cpu, .* wall .*, alloc "));
    EXPECT_TRUE(refused(run_perf_java({"stop", jvm.pid_text(), "-o", folder / "x.svg"}), "holds one event"));
    ASSERT_TRUE(ended_well(run_perf_java({"stop", jvm.pid_text(), "-o", folder / "stop.pb.gz"})));
    EXPECT_THAT(events_with_samples(folder / "dump.pb.gz"), ElementsAre("wall", "alloc", "cpu"));
    EXPECT_THAT(events_with_samples(folder / "stop.pb.gz"), ElementsAre("wall", "alloc", "cpu"));
}

TEST(SeveralEvents, CoverACommandWithEverySampler) {
    for (const std::string& sampler : {sampler_from_outside(), std::string{"--sampler=timer"}}) {
        const TempFolder folder;
        const Finished run = run_perf_java(Words{"record", "-e", "cpu,alloc,exception", "--interval=1k",
                                                 sampler, "-o", folder / "x.pb.gz", "--"} +
                                           Words{default_jdk().tool("javac"), "-d", folder.path(),
                                                 in_checkout("tests/workloads/Steps.java")});
        ASSERT_TRUE(ended_well(run));
        EXPECT_THAT(events_with_samples(folder / "x.pb.gz"), ElementsAre("cpu", "alloc", "exception"))
            << run.err;
    }
}

TEST(SeveralEvents, GoOnWithoutOneThatCannotBeHad) {
    NEED_JDK(8);
    const Workload jvm{*find_jdk(8), {"Waiting", "busy"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "-e", "all", "-o", folder / "x.pb.gz"})};
    recording.wait_for_output(all_have_started);
    const Finished run = recording.end_after(jvm.pid(), 0.5);
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(run.out, HasSubstr("Going on without alloc"));
    EXPECT_THAT(run_perf_java({"report", folder / "x.pb.gz"}).out,
                AllOf(HasSubstr("alloc is not recorded"), HasSubstr("== cpu"), HasSubstr("== wall"),
                      HasSubstr("== lock")));

    const Finished command = run_perf_java(Words{"record", "-e", "all", "-o", "-", "--"} +
                                           java_command(*find_jdk(8), {"Split", "1"}));
    EXPECT_TRUE(ended_well(command));
    EXPECT_THAT(command.out, AllOf(HasSubstr("alloc is not recorded"), HasSubstr("Split.")));
}

TEST(SeveralEvents, AreRefusedBeforeTheRecordingWhereTheOutputWouldDropSome) {
    EXPECT_TRUE(refused(run_perf_java({"record", "1", "-e", "all", "-o", "x.svg"}), "holds one event", 2));
    EXPECT_TRUE(refused(run_perf_java({"record", "1", "-e", "cpu,wall", "-o", "x.data"}), "cannot hold", 2));
    EXPECT_TRUE(refused(run_perf_java({"record", "1", "-e", "all", "--view=hot"}), "holds one event", 2));
    EXPECT_TRUE(refused(run_perf_java({"top", "1", "-e", "all"}), "takes one event", 2));
}

}  // namespace
}  // namespace perf_java::test

#include <fmt/core.h>

#include <list>
#include <thread>

#include "formats/read_profiles.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// One job of Blocking.java under `perf-java record`.
struct BlockingJob {
    BlockingJob(const Jdk& jdk, const char* job, const Words& flags) {
        Workload jvm{jdk, {"Blocking"}};
        const TempFolder folder;
        Recording recording{
            record_command(Words{jvm.pid_text(), "--threads", "-o", folder / "x.folded"} + flags)};
        jvm.type(job);
        jvm.wait_for_output("done");
        recording.interrupt();
        EXPECT_TRUE(ended_well(recording.result()));
        said = jvm.output();
        stacks = Folded{read_file(folder / "x.folded")};
    }

    /// The profile gives a method the time that the program itself measured there, within 10%.
    void expect_time_in(const std::string& method) const {
        const double measured = std::stod(said.substr(said.find(method + "=") + method.size() + 1));
        const double shown = stacks.count("Blocking." + method);
        fmt::print("{}: {:.1f}% of the measured time\n", method, 100 * shown / measured);
        EXPECT_NEAR(shown, measured, 0.1 * measured) << method;
    }

    std::string said;
    Folded stacks{""};
};

#define SKIP_WITHOUT_SWITCH_EVENTS() NEED_ROOT("Context switch events need root");

EVERY_JDK_SUITE(WaitingTime);

TEST_P(WaitingTime, OffCpuHasSleepsAndLockWaits) {
    SKIP_WITHOUT_SWITCH_EVENTS();
    for (const char* sampler : {"--sampler=bpf", "--sampler=perf"}) {
        const BlockingJob job{jdk(), "w", {"-e", "offcpu", sampler}};
        job.expect_time_in("nap");
        job.expect_time_in("queue");
        EXPECT_EQ(job.stacks.count("Blocking.forever"), 0);
    }
}

TEST_P(WaitingTime, WallAddsRunningAndThreadsThatNeverWake) {
    SKIP_WITHOUT_SWITCH_EVENTS();
    for (const char* sampler : {"--sampler=bpf", "--sampler=perf", "--sampler=timer"}) {
        const BlockingJob job{jdk(), "w", {"-e", "wall", "-F", "999", sampler}};
        job.expect_time_in("nap");
        EXPECT_GT(job.stacks.count("Blocking.work"), 0);
        EXPECT_GT(job.stacks.count("Blocking.forever"), job.stacks.count("Blocking.nap"));
    }
}

// The agent's thread waits in a function with a frame pointer, which libc's poll does not save.
TEST(WaitingTimeInNativeCode, HasWholeStacksWithoutTheFramePointersValue) {
    SKIP_WITHOUT_SWITCH_EVENTS();
    const BlockingJob job{default_jdk(), "w", {"-e", "wall", "--agent"}};
    EXPECT_GT(job.stacks.count("Service::wait"), 0);
    EXPECT_EQ(job.stacks.count("[truncated];perf_java::agent::Service::wait"), 0);
}

TEST(WaitingTimeInAFlood, StillFindsTheOneLongSleep) {
    SKIP_WITHOUT_SWITCH_EVENTS();
    BlockingJob{default_jdk(), "f", {"-e", "offcpu", "--sampler=perf"}}.expect_time_in("nap");
    BlockingJob{default_jdk(), "f", {"-e", "offcpu", "--sampler=bpf"}}.expect_time_in("nap");
}

// There, about one switch in a thousand does not reach the BPF program.
TEST(WaitingTimeOnABusyHost, HasEveryWait) {
    SKIP_WITHOUT_SWITCH_EVENTS();
    std::list<Background> spinners;
    while (spinners.size() <= std::thread::hardware_concurrency()) {
        spinners.emplace_back(Words{"sh", "-c", "while :; do :; done"});
    }
    const TempFolder folder;
    const BlockingJob job{
        default_jdk(),
        "n",
        {"-e", "offcpu", "--sampler=bpf", "--include", "Blocking.nap", "-o", folder / "x.pb.gz"}};
    const Profile naps = read_profiles({folder / "x.pb.gz"}, {.detail = Detail::times});
    EXPECT_GE(
        std::ranges::count_if(naps.samples(),
                              [](const Sample& nap) { return nap.length >= std::chrono::milliseconds{25}; }),
        2000);
}

TEST(PageFaults, AreCountedUnderTheMethodThatTouchesThePages) {
    NEED_ROOT("A buffer for this burst needs root");
    const double pages = (16 << 20) / static_cast<double>(getpagesize());
    const BlockingJob job{default_jdk(), "p", {"-e", "page-faults", "--perf-flag=-c32", "--perf-flag=-m16M"}};
    EXPECT_NEAR(job.stacks.count("Blocking.writeEachPage"), pages, 0.1 * pages);
    // The last eighth of a burst may go to the next sample.
    const BlockingJob in_kernel{default_jdk(), "p", {"-e", "page-faults", "--sampler=bpf"}};
    EXPECT_NEAR(in_kernel.stacks.count("Blocking.writeEachPage"), pages, pages * 600 / 4096);
}

}  // namespace
}  // namespace perf_java::test

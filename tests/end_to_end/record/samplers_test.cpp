#include <unistd.h>

#include <list>

#include "os/folder_entries.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/real_programs.h"

// What holds for each of the three samplers.
namespace perf_java::test {

namespace {

class EverySampler : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "bpf") {
            NEED_ROOT("BPF needs root");
        }
    }
    static std::string sampler() { return "--sampler=" + GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(Of, EverySampler, testing::Values("bpf", "perf", "timer"),
                         [](const auto& info) { return info.param; });

class OwnSampler : public EverySampler {
protected:
    /// A BPF program cannot wait for a page of the stack that the kernel is moving. A signal handler can.
    static bool may_miss_a_page() { return GetParam() == "bpf"; }
};
INSTANTIATE_TEST_SUITE_P(Of, OwnSampler, testing::Values("bpf", "timer"),
                         [](const auto& info) { return info.param; });

// These JDKs keep a buffer of 64 KiB in the frame of a socket's read.
TEST_P(OwnSampler, KeepsTheJavaFramesOfABlockingSocketRead) {
    for (const int version : {8, 11}) {
        NEED_JDK(version);
        const Workload busy{*find_jdk(version), {"RoundTrips"}};
        const Folded stacks = stacks_of_jvm(busy.pid(), {sampler(), "--threads"}, 3);
        EXPECT_GT(stacks.count("socketRead0"), 0);
        EXPECT_GE(whole_share(stacks, "RoundTrips.main"), 0.99);
    }
}

TEST_P(OwnSampler, SharesOutTheWaitsForADatabase) {
    NEED_JDK(8);
    const Workload jvm{*find_jdk(8), {"RoundTrips", "slow"}};
    const Finished run = run_perf_java({"record", jvm.pid_text(), sampler(), "-e", "wall", "-F", "199", "-d",
                                        "4", "--format=folded", "-o", "-"});
    ASSERT_TRUE(ended_well(run));
    const Folded stacks{run.out};
    EXPECT_NEAR(stacks.count("RoundTrips.loadOrders") / stacks.count("RoundTrips.main"), 0.75, 0.1);
    EXPECT_GT(stacks.count("RoundTrips.main"), 3.5e9);
    EXPECT_LE(stacks.count("[truncated]"), may_miss_a_page() ? 0.02 * stacks.count("RoundTrips.main") : 0);
}

TEST_P(OwnSampler, ReachesTheRootUnderFiveThousandFrames) {
    for (const char* mode : {"-Xint", "-Xbatch"}) {
        const Workload jvm{default_jdk(), {mode, "Deep", "5000"}};
        const TempFolder folder;
        ASSERT_TRUE(ended_well(Recording{
            record_command({jvm.pid_text(), sampler(), "-F", "249", "--threads", "-o", folder / "x.folded"})}
                                   .end_after(jvm.pid(), 4.5)));
        const Folded stacks{read_file(folder / "x.folded")};
        EXPECT_GE(whole_share(stacks, "Deep.main"), 0.998) << mode;
        std::string all_frames = "Deep.main;";
        for (int depth = 0; depth < 5000; ++depth) {
            all_frames += "Deep.descend;";
        }
        const auto must_be_exact = [](const std::string& stack) {
            return contains(stack, "Deep.work") && !(may_miss_a_page() && contains(stack, "[truncated]"));
        };
        EXPECT_EQ(stacks.count(all_frames + "Deep.work"), stacks.count_if(must_be_exact)) << mode;
    }
}

// On arm64 this JDK's own code signs its return addresses, where the processor can.
TEST_P(EverySampler, FollowsFramePointersThroughJavaCode) {
    NEED_JDK(25);
    const Workload jvm{*find_jdk(25), {"-XX:+PreserveFramePointer", "-Xbatch", "Waiting", "busy"}};
    const Folded stacks = stacks_of_jvm(jvm.pid(), {sampler(), "--stacks=fp"}, 1);
    EXPECT_GT(stacks.count("Waiting.main"), 0.5 * stacks.total());
    EXPECT_GE(stacks.count(";JavaCalls::call_helper;call_stub;"), 0.99 * stacks.count("Waiting.main"));
}

#if defined(__aarch64__)
TEST_P(EverySampler, FindsTheCallerOfAFunctionWithoutAFrameInLr) {
    const Workload jvm{default_jdk(),
                       {"-XX:+PreserveFramePointer", "Overloads", in_build_folder("tests/libno_return.so")}};
    const Folded stacks = stacks_of_jvm(jvm.pid(), {sampler(), "--stacks=fp"}, 0.5);
    EXPECT_GT(stacks.count("event_loop"), 0);
    EXPECT_EQ(stacks.count(";Java_Overloads_serve;event_loop"), stacks.count("event_loop"));
}
#endif

TEST_P(EverySampler, OverstatesNothingWhenThreadsAreShort) {
    const Workload jvm{default_jdk(), {"Mayflies"}};
    const TempFolder folder;
    // perf sees short threads at higher rates, and the others need many samples.
    const char* rate = GetParam() == "perf" ? "99" : "249";
    ASSERT_TRUE(ended_well(
        Recording{record_command({jvm.pid_text(), sampler(), "-F", rate, "-o", folder / "x.folded"})}
            .end_after(jvm.pid(), 8)));
    const Folded stacks{read_file(folder / "x.folded")};
    const double brief = stacks.count("Mayflies.perRequest");
    const double steady = stacks.count("Mayflies.steady");
    fmt::print("perRequest {}, steady {}, unsampled {}, of {}\n", brief, steady, stacks.count("[unsampled]"),
               stacks.total());
    EXPECT_LT(steady / stacks.total(), 0.30);
    EXPECT_LT(brief / stacks.total(), 0.80);
    EXPECT_NEAR(stacks.total(), 8 * std::stod(rate), std::stod(rate));
    if (GetParam() == "bpf") {
        EXPECT_NEAR(brief / (brief + steady), 0.75, 0.05);
        EXPECT_LT(stacks.count("[truncated]") + stacks.count("[unsampled]"), 0.1 * stacks.total());
    }
}

TEST_P(EverySampler, TakesAJvmOfFiveThousandThreads) {
    const Workload jvm{default_jdk(), {"Crowd", "5000"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), sampler(), "--threads", "-o", folder / "x.folded"})};
    EXPECT_LT(folder_entries(proc_path(recording.pid(), "fd")).size(), 30 + sysconf(_SC_NPROCESSORS_CONF));
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 1)));
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Crowd.main"), 20);
}

TEST_P(OwnSampler, LosesNoWaitOfTwoThousandWakingThreads) {
    const Workload jvm{default_jdk(), {"Crowd", "2000", "100"}};
    const TempFolder folder;
    const Finished run = run_perf_java({"record", jvm.pid_text(), sampler(), "-e", "wall", "-d", "4",
                                        "--threads", "-o", folder / "x.folded"});
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(run.err, HasSubstr(" 0 lost"));
    // Each thread lives through the whole recording.
    const Folded stacks{read_file(folder / "x.folded")};
    EXPECT_NEAR(stacks.count("Crowd.doze") / stacks.count("Finalizer;"), 2000, 200);
}

TEST_P(EverySampler, KeepsAFileThatStockPerfOpens) {
    const Workload jvm{default_jdk(), {"-Xbatch", "Waiting", "busy"}};
    const TempFolder folder;
    for (const std::string event : {"cpu", "wall"}) {
        if (event == "wall" && GetParam() == "perf") {
            NEED_ROOT("Context switch events need root");
        }
        ASSERT_TRUE(ended_well(Recording{record_command({jvm.pid_text(), sampler(), "-e", event, "-o",
                                                         folder / "x.data", "-o", folder / "x.folded"})}
                                   .end_after(jvm.pid(), 0.5)));
        EXPECT_EQ(run_perf_java({"report", folder / "x.data", "--format=folded"}).out,
                  read_file(folder / "x.folded"));
        for (const Words& command : {Words{"perf", "script"}, Words{"perf", "report", "--stdio"}}) {
            const Finished stock = run_program(command + Words{"-i", folder / "x.data"}, "",
                                               {.environment = {"HOME=" + folder.path()}});
            ASSERT_TRUE(ended_well(stock));
            EXPECT_THAT(stock.out, AllOf(HasSubstr("Waiting.main"), HasSubstr("JavaMain")));
        }
    }
}

TEST_P(EverySampler, WorksForACallerInsideAPidNamespace) {
    NEED_ROOT("A pid namespace needs root");
    const Sandbox sandbox;
    const OpenCopy copy;
    std::list<Background> jvms;
    for (const Words& program : {Words{"Waiting", "busy"}, Words{"Split", "280"}}) {
        jvms.emplace_back(sandbox.enter() + copy.java(default_jdk(), program)).wait_for_output("ready");
    }
    const auto record = [&](const std::string& target) {
        const Finished run =
            run_program(sandbox.enter() + record_command({target, sampler(), "-d", "2", "--threads",
                                                          "--format=folded", "-o", "-"}));
        EXPECT_TRUE(ended_well(run));
        return Folded{run.out};
    };
    const Folded one = record(sandbox.pid_inside(jvms.front().pid()));
    EXPECT_GE(whole_share(one, "Waiting.main"), 0.95);
    EXPECT_EQ(one.count("Split"), 0);
    const Folded all = record("--all");
    EXPECT_GT(all.count("Waiting.main"), 0);
    EXPECT_GT(all.count("Split.main"), 0);
}

TEST_P(EverySampler, FollowsTheJvmsOfACommand) {
    const Finished run = run_program(record_command({sampler(), "--format=folded", "-o", "-", "--", "sh",
                                                     "-c", R"("$@" Split 1 >&2; "$@" Churn 1 >&2)", "sh"}) +
                                     java_command(default_jdk(), {}));
    ASSERT_TRUE(ended_well(run));
    EXPECT_GT(Folded{run.out}.count("call_stub;Split.main"), 0);
    EXPECT_GT(Folded{run.out}.count("Churn$Gen"), 0);
}

TEST(PageFaults, AddUpToTheKernelsCount) {
    NEED_ROOT("BPF needs root");
    for (const char* sampler : {"--sampler=bpf", "--sampler=perf"}) {
        Workload jvm{default_jdk(), {"Blocking"}};
        const TempFolder folder;
        Recording recording{
            record_command({jvm.pid_text(), sampler, "-e", "page-faults", "-o", folder / "x.folded"})};
        const uint64_t before = read_page_faults(jvm.pid())->minor;
        jvm.type("ppp");
        jvm.wait_for_output("done\ndone\ndone");
        const double counted = read_page_faults(jvm.pid())->minor - before;
        ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0)));
        EXPECT_NEAR(Folded{read_file(folder / "x.folded")}.total(), counted, 0.08 * counted) << sampler;
    }
}

}  // namespace

}  // namespace perf_java::test

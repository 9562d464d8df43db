#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "os/output_file.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/real_programs.h"
#include "tests/support/terminal.h"

namespace perf_java::test {

namespace {

/// A user with no rights, in a container that refuses every way to sample or to read another process, and has
/// no perf.
class NoRights : public EveryJdk {
protected:
    Words confined() {
        EXPECT_TRUE(ended_well(
            run_program({"sh", "-ec", R"(cp "$0" .; mkdir path; ln -s /usr/bin/* path; rm path/perf*)",
                         in_build_folder("tests/without_call")},
                        "", {.folder = copy.path()})));
        Words wrapper = as_user(65534, 65534) + Words{"env",
                                                      "-C",
                                                      copy.path(),
                                                      "PATH=" + copy / "path",
                                                      "PERF_JAVA_TMP=" + copy.path(),
                                                      "PERF_RECORD_FREQ=249"};
        for (const long call : {SYS_perf_event_open, SYS_bpf, SYS_ptrace, SYS_process_vm_readv}) {
            wrapper = wrapper + Words{copy / "without_call", std::to_string(call)};
        }
        return wrapper;
    }

    void expect_whole(const std::string& file, const std::string& main) const {
        const Folded stacks{read_file(copy / file)};
        EXPECT_GT(stacks.count(main), 0) << file;
        EXPECT_LE(stacks.count("[truncated]"), 0.005 * stacks.total()) << read_file(copy / file);
    }

    const OpenCopy copy;
};
INSTANTIATE_TEST_SUITE_P(Jdk, NoRights, testing::Values(8, 11, 17, 21, 25, 26, 27),
                         testing::PrintToStringParamName());

TEST_P(NoRights, EveryWayToRecordGivesWholeStacks) {
    NEED_ROOT("Another user needs root");
    const Words user = confined();
    const Words record = user + Words{copy / "perf-java", "record", "-F", "249"};
    ASSERT_TRUE(ended_well(
        run_program(record + Words{"-o", "command.folded", "--"} + copy.java(jdk(), {"Split", "3"}))));
    expect_whole("command.folded", "Split.main");

    Background jvm{user + copy.java(jdk(), {"Waiting", "busy"})};
    jvm.wait_for_output("ready");
    const std::string pid = jvm.pid_text();
    Recording cpu{record + Words{pid, "-o", "cpu.folded"}};
    Recording wall{record + Words{pid, "-e", "wall", "-o", "wall.folded"}};
    Recording flames{user + Words{copy / "perf-java-flames", pid}};
    const Terminal top{user + Words{copy / "perf-java", "top", pid}};
    const Terminal script{user + Words{copy / "perf-java-top", pid}};
    top.wait_for_text("Waiting.");
    script.wait_for_text("Waiting.");
    let_run(jvm.pid(), 2);
    for (Recording* recording : {&cpu, &wall, &flames}) {
        ASSERT_TRUE(ended_well(recording->end_after(jvm.pid(), 0)));
        EXPECT_THAT(recording->output(), AllOf(HasSubstr("sampled by timer"), Not(HasSubstr("sudo"))));
    }
    expect_whole("cpu.folded", "Waiting.main");
    expect_whole("wall.folded", "Finalizer$FinalizerThread.run");
    expect_whole("out-" + pid + ".collapsed", "Waiting.main");
    EXPECT_THAT(read_file(copy / ("flamegraph-" + pid + ".svg")), HasSubstr("Waiting.main"));
}

TEST(Timers, ServeRootInAContainerWhoseJvmIsAnotherUsers) {
    NEED_ROOT("Another user needs root");
    const OpenCopy copy;
    Background jvm{as_user(54324, 54324) + copy.java(default_jdk(), {"Waiting", "busy"})};
    jvm.wait_for_output("ready");
    const Words container{"setpriv", "--bounding-set=-sys_ptrace,-sys_admin,-perfmon,-bpf"};
    Recording recording{container + Words{copy / "perf-java", "record", jvm.pid_text(), "-e", "wall", "-o",
                                          copy / "x.folded"}};
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 1)));
    const Folded stacks{read_file(copy / "x.folded")};
    EXPECT_GT(stacks.count("JavaCalls::call_helper;call_stub;Waiting.main"), 0.5e9);
    EXPECT_GT(stacks.count("FinalizerThread.run"), 0.5e9);
    EXPECT_LT(stacks.count("[no stack sampled]"), 0.5 * stacks.count("FinalizerThread.run"));
}

TEST(Timers, RunInOurOwnAgentBesideAnEarlierReleases) {
    const TempFolder folder;
    write_file(folder / "libperfmap.so",
               run_program({"sed", "s/perf-java agent/perf-java older/g", built("libperfmap.so")}).out);
    const Workload jvm{default_jdk(), {"-agentpath:" + folder / "libperfmap.so=unfollow", "Waiting", "busy"}};
    const Recording recording{record_command({jvm.pid_text(), "--sampler=timer", "-o", "-"})};
    EXPECT_TRUE(has_thread_named(jvm.pid(), "perf-java agent"));
    EXPECT_FALSE(has_thread_named(jvm.pid(), "perf-java older"));
}

/// The counts that Signals.java prints after a job.
struct SignalCounts {
    SignalCounts(Workload& jvm, const char* job) {
        const size_t before = jvm.output().size();
        jvm.type(job);
        EXPECT_TRUE(eventually([&] { return contains(line = jvm.output().substr(before), "profiled"); }));
    }
    uint64_t operator[](const char* name) const {
        return number_after(line.substr(line.find(name)), name).value();
    }

    std::string line;
};

const Words signals_program{"Signals", in_build_folder("tests/libsignals.so")};

TEST(Timers, MakeNoCallFail) {
    Workload jvm{default_jdk(), signals_program};
    for (const char* event : {"cpu", "wall"}) {
        EXPECT_GT(stacks_of_jvm(jvm.pid(), {"--sampler=timer", "-e", event}, 1.5)
                      .count("Java_Signals_blockBriefly"),
                  100);
    }
    const SignalCounts counts{jvm, "c"};
    EXPECT_GT(counts["calls"], 10'000);
    EXPECT_EQ(counts["interrupted"], 0);
}

TEST(Timers, LeaveTheProgramsHandlersAlone) {
    Workload jvm{default_jdk(), signals_program};
    const uint64_t profiled = SignalCounts{jvm, "h"}["profiled"];
    EXPECT_GT(stacks_of_jvm(jvm.pid(), {"--sampler=timer"}, 1).count("Java_Signals_blockBriefly"), 50);
    const SignalCounts counts{jvm, "u"};
    EXPECT_EQ(counts["urgent"], 1);
    EXPECT_GT(counts["profiled"], profiled + 50);
}

TEST(Timers, MoveToAnotherSignalWhenTheProgramTakesTheirs) {
    Workload jvm{default_jdk(), signals_program};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "--sampler=timer", "-o", folder / "x.folded"})};
    const SignalCounts before{jvm, "h"};
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 2)));
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Java_Signals_blockBriefly"), 100);
    const uint64_t urgent = SignalCounts{jvm, "c"}["urgent"];
    EXPECT_LT(urgent, 50);
    EXPECT_EQ(SignalCounts(jvm, "u")["urgent"], urgent + 1);
}

TEST(Timers, LeaveHalfOfTheUsersQueuedSignals) {
    NEED_ROOT("A user of its own needs root");
    const Words user = as_user(54325, 54325);
    const OpenCopy copy;
    ASSERT_TRUE(ended_well(run_program({"cp", workload_classes() + "/Crowd.class", copy.path()})));
    const Workload jvm{
        default_jdk(), {"-cp", copy.path(), "Crowd", "200"}, Words{"prlimit", "--sigpending=100"} + user};
    const Recording recording{record_command({jvm.pid_text(), "--sampler=timer", "-o", "-"})};
    let_run(jvm.pid(), 0.5);
    EXPECT_THAT(read_file(proc_path(jvm.pid(), "status")), HasSubstr("SigQ:\t50/100"));
}

TEST(Timers, GoQuietWhenTheClientIsKilled) {
    Workload jvm{default_jdk(), {"-Xbatch", "Waiting", "busy"}};
    const auto has_traces = [&] {
        const std::string status = read_file(proc_path(jvm.pid(), "status"));
        const uint64_t caught = std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16);
        return std::array{(caught >> (SIGURG - 1) & 1) != 0,
                          contains(read_file(proc_path(jvm.pid(), "maps")), "perf-java samples"),
                          has_thread_named(jvm.pid(), "perf-java agent")};
    };
    Recording recording{record_command({jvm.pid_text(), "--sampler=timer", "-o", "-"})};
    EXPECT_THAT(has_traces(), testing::Each(true));
    recording.child().signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return has_traces() == std::array<bool, 3>{}; }));
    EXPECT_EQ(try_read_file(proc_path(jvm.pid(), "timers")).value_or(""), "");
    EXPECT_TRUE(jvm.is_alive());
}

TEST(Timers, LetTheJvmRunOnWhileTheClientStandsStill) {
    const Workload jvm{default_jdk(), {"-Xint", "Deep", "5000"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "--sampler=timer", "-o", folder / "x.folded"})};
    recording.child().signal(SIGSTOP);
    let_run(jvm.pid(), 2);
    recording.child().signal(SIGCONT);
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0.2)));
    EXPECT_THAT(recording.output(), Not(HasSubstr(" 0 lost")));
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("[unsampled]"), 100);
}

// On arm64 this JDK's C library backs malloc with huge pages unasked.
TEST(Timers, LeaveTheJvmsAddressSpaceAlone) {
    NEED_JDK(25);
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 1);
    const Workload jvm{*find_jdk(25), {"-Xbatch", "Waiting", "busy"}};
    unsetenv("GLIBC_TUNABLES");
    const auto peak_kib = [&] {
        const std::string status = read_file(proc_path(jvm.pid(), "status"));
        return std::stoull(status.substr(status.find("VmPeak:") + 7));
    };
    const uint64_t before = peak_kib();
    EXPECT_GT(stacks_of_jvm(jvm.pid(), {"--sampler=timer"}, 3).count("Waiting.main"), 0);
    // Each of the JVM's new threads may get an arena of 64 MiB.
    EXPECT_LT(peak_kib() - before, 400 << 10);
}

JDK_SUITE(TimersNearAnOverflow, 8, 17, 27);

TEST_P(TimersNearAnOverflow, SampleAndDoNoHarm) {
    Workload jvm{jdk(), {"Deep"}};
    const Folded stacks = stacks_of_jvm(jvm.pid(), {"--sampler=timer"}, 2);
    EXPECT_GT(stacks.count("Deep.overflow;Deep.fall"), 0.8 * stacks.total());
    jvm.type("?");
    jvm.wait_for_output("alive");
}

}  // namespace

}  // namespace perf_java::test

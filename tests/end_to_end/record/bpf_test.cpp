#include <sys/syscall.h>

#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {

namespace {

TEST(Bpf, IsTheDefaultOfRootAndNeedsNoPerf) {
    NEED_ROOT("BPF needs root");
    const Workload jvm{default_jdk(), {"RoundTrips"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "--annotate", "-o", folder / "x.folded"}),
                        {.environment = {"PATH=" + folder.path()}}};
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 1)));
    EXPECT_THAT(recording.output(), AllOf(HasSubstr("sampled by bpf"), Not(HasSubstr("note:"))));
    const Folded stacks{read_file(folder / "x.folded")};
    EXPECT_GT(stacks.count(";do_syscall_64_[k];") + stacks.count(";do_el0_svc_[k];"), 0);
    EXPECT_GT(stacks.count(";tcp_sendmsg_[k];"), 0);
}

TEST(Bpf, GivesWayToTheNextSamplerWhenItIsRefused) {
    NEED_ROOT("BPF needs root");
    const Workload jvm{default_jdk(), {"-Xbatch", "Waiting", "busy"}};
    const Words record =
        without_call(SYS_bpf) + record_command({jvm.pid_text(), "--format=folded", "-o", "-"});
    const Finished run = Recording{record}.end_after(jvm.pid(), 0.3);
    EXPECT_THAT(
        run.out,
        AllOf(HasSubstr("Not sampling with bpf: Cannot load a BPF program: a seccomp filter forbids bpf"),
              HasSubstr("sampled by perf"), HasSubstr("Waiting.main")));
    EXPECT_TRUE(refused(run_program(record + Words{"--sampler=bpf"}), "forbids bpf"));
}

TEST(Bpf, CountsContextSwitches) {
    NEED_ROOT("BPF needs root");
    Workload jvm{default_jdk(), {"RoundTrips", "slow"}};
    const Finished run = run_perf_java({"record", jvm.pid_text(), "--sampler=bpf", "-e", "context-switches",
                                        "-d", "1", "--format=folded", "-o", "-"});
    ASSERT_TRUE(ended_well(run));
    EXPECT_GT(Folded{run.out}.count("RoundTrips.query"), 10);
}

TEST(Bpf, CutsAStackAtItsLimitAndSaysSo) {
    NEED_ROOT("BPF needs root");
    const Workload jvm{default_jdk(), {"-Xss8m", "-Xint", "Deep", "20000"}};
    const Finished run =
        Recording{record_command({jvm.pid_text(), "--sampler=bpf", "--format=folded", "-o", "-"})}.end_after(
            jvm.pid(), 0.2);
    EXPECT_TRUE(contains(run.out, "[truncated];Deep.descend;") && !contains(run.out, " 0 cut"));
}

}  // namespace

}  // namespace perf_java::test

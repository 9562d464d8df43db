#include "os/clock.h"
#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {

namespace {

JDK_SUITE(ForeignCalls, 25, 27);

TEST_P(ForeignCalls, AreWholeDownAndUp) {
    const Workload jvm{jdk(), {"--enable-native-access=ALL-UNNAMED", source_of("Sorting")}};
    expect_true_under_each_sampler(jvm.pid(), 2, [](const JudgedStack& stack) {
        const size_t upcall = stack.text.find("upcall_stub");
        const bool is_in_order = stack.text.find("Sorting.main") < std::min(upcall, stack.text.size()) &&
                                 (upcall == std::string::npos ? !contains(stack.text, "Sorting.compare")
                                                              : stack.text.find("qsort") < upcall);
        return stack.thread != "main" ? Verdict::not_scored
               : stack.has_gap()      ? Verdict::unnamed
               : is_in_order          ? Verdict::right
                                      : Verdict::wrong;
    });
}

Verdict judge_plugin(const JudgedStack& stack) {
    if (stack.thread != "main" || (!contains(stack.text, "_plugin") && !stack.has_gap())) {
        return Verdict::not_scored;
    }
    const std::string size = contains(stack.java, "useLarge") ? "large" : "small";
    const bool is_in_plugin = contains(stack.text, "large_plugin") || contains(stack.text, "small_plugin");
    return stack.has_gap() ? Verdict::unnamed
           : contains(stack.text,
                      "Java_Plugins_use;run_plugin" + (is_in_plugin ? ";" + size + "_plugin" : ""))
               ? Verdict::right
               : Verdict::wrong;
}

const Words plugins{"Plugins", in_build_folder("tests/libplugin_host.so"),
                    in_build_folder("tests/liblarge_plugin.so"), in_build_folder("tests/libsmall_plugin.so")};

TEST(SwappedLibraries, KeepTheirNamesAndCallers) {
    const Workload jvm{default_jdk(), plugins};
    expect_true_under_each_sampler(jvm.pid(), 5, judge_plugin);
}

TEST(SwappedLibraries, KeepThemUnderACommand) {
    for (const std::string& sampler : all_samplers()) {
        const TempFolder folder;
        run_perf_java(Words{"record", sampler, "-F", "499", "--threads", "--annotate", "-o",
                            folder / "x.folded", "--", "timeout", "3"} +
                      java_command(default_jdk(), plugins));
        expect_true(sampler, Folded{read_file(folder / "x.folded")}, judge_plugin);
    }
}

JDK_SUITE(SignalFrames, 8, 11, 25);

TEST_P(SignalFrames, LeadToTheInterruptedMethod) {
    const Workload jvm{jdk(), {"-Xint", "-XX:-StackTraceInThrowable", "Trapping"}};
    const Folded stacks = stacks_of_jvm(jvm.pid(), {sampler_from_outside(), "--threads", "--annotate"}, 1.5);
    EXPECT_GT(stacks.count("__restore_rt") + stacks.count("__kernel_rt_sigreturn"), 20);
    expect_true("signals", stacks, [](const JudgedStack& stack) {
        return stack.thread != "main"                   ? Verdict::not_scored
               : stack.java.empty() && !stack.has_gap() ? Verdict::wrong
                                                        : stack.along({"Trapping.main;Trapping.lengthOf"});
    });
}

TEST(AJvmWhoseFirstThreadHasEnded, IsAlive) {
    Background jvm{{in_build_folder("tests/second_thread"), default_jdk().home + "/lib/server/libjvm.so",
                    workload_classes()}};
    jvm.wait_for_output("ready");
    ASSERT_THAT(read_file(fmt::format("/proc/{}/stat", jvm.pid())), HasSubstr(") Z "));
    expect_true_under_each_sampler(jvm.pid(), 1, [](const JudgedStack& stack) {
        return stack.thread != "main"            ? Verdict::not_scored
               : contains(stack.text, "run_jvm") ? stack.along({"Waiting.main;Waiting.step"})
                                                 : Verdict::unnamed;
    });
    EXPECT_TRUE(ended_well(run_perf_java({"map", jvm.pid_text(), "--via=agent"})));
    EXPECT_THAT(
        run_perf_java({"record", jvm.pid_text(), "-e", "wall", "-d", "0.3", "--format=folded", "-o", "-"})
            .out,
        AllOf(HasSubstr("Waiting.main"), Not(HasSubstr("[no stack"))));
}

TEST(InATimeNamespace, TheJvmsWaitsHaveTheirLength) {
    NEED_ROOT("A time namespace needs root");
    for (const char* offset : {"--monotonic=-20", "--monotonic=600"}) {
        Background container{Words{"unshare", "--time", "--fork", "--kill-child", offset} +
                             java_command(default_jdk(), {"Turns"})};
        container.wait_for_output("ready");
        const pid_t jvm = innermost_process(container.pid());
        const PidFiles files{jvm};
        const auto start = monotonic_now();
        const Finished run = run_perf_java(
            {"record", std::to_string(jvm), "-e", "lock", "-d", "1", "--format=folded", "-o", "-"});
        EXPECT_GT(Folded{run.out}.total(), 1e8) << run.err;
        EXPECT_LT(Folded{run.out}.total(), (monotonic_now() - start).count());
    }
}

TEST(InATimeNamespace, TheRecorderGivesWholeStacks) {
    NEED_ROOT("A time namespace needs root");
    for (const std::string& sampler : all_samplers()) {
        const Finished run =
            run_program(Words{"unshare", "--time", "--fork", "--monotonic=5"} +
                        record_command({sampler, "-F", "499", "--format=folded", "-o", "-", "--"}) +
                        java_command(default_jdk(), {"Split", "1"}));
        const Folded stacks{run.out.substr(run.out.find("ready\n") + 6)};
        EXPECT_GT(stacks.count("call_stub;Split.main;Split.runUntil"), 0.6 * stacks.total()) << sampler;
    }
}

}  // namespace

}  // namespace perf_java::test

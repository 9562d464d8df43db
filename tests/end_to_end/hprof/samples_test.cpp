#include <sys/syscall.h>

#include "tests/end_to_end/hprof/profiled.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(HprofSamples, CountCpuTimeInJavaFramesAndNoIdleThread) {
    const std::string profile = profile_of_run(profiled_command(
        default_jdk(), "cpu=samples,interval=3,depth=2,cutoff=0", {"Profiled", "accept", "spin"}));
    const ProfileSection samples = sections_titled(profile, "CPU SAMPLES").at(0);

    EXPECT_THAT(samples.rows.at(0).trace, ContainsRegex(":\n\tProfiled.burn\\(Profiled.java:[0-9]+\\)\n"
                                                        "\tProfiled.spin\\(Profiled.java:[0-9]+\\)\n$"));
    // 300 ms of CPU time, however long that took.
    EXPECT_NEAR(samples.count_with("Profiled.burn"), 100, 20);
    EXPECT_LE(samples.count_with("ccept"), 2);
    EXPECT_EQ(samples.count_with("TRACE"), samples.total);
    EXPECT_EQ(samples.count_with("<empty>"), 0);
    EXPECT_THAT(profile, ContainsRegex("\nREMARK: cpu=samples: [0-9]+ more fell outside Java code"));
}

TEST(HprofSamples, TellThreadsApartAndCanLeaveOutLines) {
    const std::string profile = profile_of_run(
        profiled_command(default_jdk(), "cpu=samples,thread=y,lineno=n", {"Profiled", "spin", "thread"}));
    const ProfileSection samples = sections_titled(profile, "CPU SAMPLES").at(0);
    for (const std::string name : {"main", "worker"}) {
        const std::string id = id_of_thread(profile, name);
        EXPECT_GT(samples.count_with("(thread=" + id + ")\n\tProfiled.burn(Profiled.java:Unknown line)"), 15);
        EXPECT_THAT(profile, HasSubstr("\nTHREAD END (id = " + id + ")\n"));
    }
}

TEST(HprofSamples, GiveVirtualThreadsOneId) {
    NEED_JDK(21);
    const std::string profile =
        profile_of_run(profiled_command(*find_jdk(21), "cpu=samples,thread=y", {"Profiled", "virtual"}));
    EXPECT_EQ(id_of_thread(profile, "virtual threads"), "200000");
    EXPECT_GT(sections_titled(profile, "CPU SAMPLES").at(0).count_with("(thread=200000)\n\tProfiled.burn("),
              5);
}

TEST(HprofSamples, HaveTheJitNoteWhatItInlinesUnlessTheUserForbids) {
    const auto flag_with = [](const Words& flags) {
        const Words arguments = Words{"-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal"} + flags;
        const std::string table = run_program(profiled_command(default_jdk(), "cpu=samples,file=/dev/null",
                                                               arguments + Words{"-version"}))
                                      .out;
        return table.substr(table.find('=', table.find(" DebugNonSafepoints ")), 7);
    };
    EXPECT_EQ(flag_with({}), "= true ");
    EXPECT_EQ(flag_with({"-XX:-DebugNonSafepoints"}), "= false");
}

/// Yama's ptrace_scope=1 refuses the same call.
TEST(HprofSamples, NeedNoRightToReadTheJvm) {
    const std::string profile =
        profile_of_run(Words{in_build_folder("tests/without_call"), std::to_string(SYS_process_vm_readv)} +
                       profiled_command(default_jdk(), "cpu=samples", {"Profiled", "spin"}));
    EXPECT_GT(sections_titled(profile, "CPU SAMPLES").at(0).count_with("Profiled.burn"), 15);
}

}  // namespace
}  // namespace perf_java::test

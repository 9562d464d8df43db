// An error names what really went wrong, and a fix that would help.
#include <fmt/core.h>
#include <sys/syscall.h>

#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {
namespace {

const Words busy_jvm{"-Xbatch", "Waiting", "busy"};

Words brief_recording(const Workload& jvm, const Words& flags = {}) {
    return record_command(Words{jvm.pid_text(), "-d", "1", "-o", "-"} + flags);
}

TEST(Causes, AJvmThatDiesAsPerfStarts) {
    const Workload jvm{default_jdk(), busy_jvm};
    const TempFolder folder;
    const std::string perf = stand_in_perf(folder, fmt::format(R"sh(#!/bin/sh
[ "$1" = --version ] || {{ kill -9 {0}; until grep -q '^State:.Z' /proc/{0}/status; do sleep 0.01; done; }}
exec perf "$@"
)sh",
                                                               jvm.pid()));
    const Finished run = run_program(Words{"env", perf} + brief_recording(jvm));
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, AllOf(HasSubstr("has exited"), Not(HasSubstr("status")), Not(HasSubstr("idle"))));
}

TEST(Causes, ASeccompFilterIsNotCuredBySudo) {
    const Workload jvm{default_jdk(), busy_jvm};
    for (const Words& command : {brief_recording(jvm, {"--no-agent"}), brief_recording(jvm, {"-e", "offcpu"}),
                                 record_command({"--sampler=perf", "-o", "-", "--", "true"})}) {
        const Finished run = run_program(without_call(SYS_perf_event_open) + command);
        EXPECT_TRUE(refused(run, "a seccomp filter forbids perf_event_open"));
        EXPECT_THAT(run.err, Not(HasSubstr("sudo")));
    }
    const Finished doctor =
        run_program(without_call(SYS_perf_event_open) + Words{built("perf-java"), "doctor", jvm.pid_text()});
    EXPECT_TRUE(ended_well(doctor));
    EXPECT_THAT(doctor.out, AllOf(HasSubstr("perf does not work: Cannot sample: a seccomp filter"),
                                  HasSubstr("timer works")));
}

TEST(Causes, AJvmThatIsNotDumpableIsNotAnotherUsers) {
    NEED_ROOT("An ordinary user needs root to be made");
    const OpenCopy copy;
    ASSERT_TRUE(ended_well(run_program({"cp", in_build_folder("tests/libundumpable.so"), copy.path()})));
    const Words user = as_user(54398, 54398);
    // LD_PRELOAD cannot take a path with a space.
    const Workload jvm{default_jdk(), Words{"-cp", copy.path()} + busy_jvm,
                       user + Words{"env", "-C", copy.path(), "LD_PRELOAD=./libundumpable.so"}};
    const auto run_as_user = [&](const Words& arguments) {
        return run_program(user + Words{copy / "perf-java"} + arguments);
    };
    for (const Words& arguments :
         {Words{"record", jvm.pid_text(), "-d", "1", "-o", "-"}, Words{"doctor", jvm.pid_text()},
          Words{"map", jvm.pid_text(), "--via=memory"}}) {
        EXPECT_TRUE(refused(run_as_user(arguments), "it is not dumpable"));
    }
    EXPECT_FALSE(has_file("/tmp/.java_pid" + jvm.pid_text())) << "it was attached to in vain";
    // Nor can it lend its memory, so it lists its code.
    EXPECT_THAT(run_as_user({"map", jvm.pid_text(), "--timeout=90"}).err, HasSubstr("via agent"));
    EXPECT_THAT(read_file(jvm.map_path()), HasSubstr("LWaiting;::step"));
}

TEST(Causes, AWayIsRecommendedOnlyIfItIsOpen) {
    const Workload open{default_jdk(), busy_jvm};
    const Workload closed{default_jdk(), Words{"-XX:+DisableAttachMechanism"} + busy_jvm};
    const Words unreadable = without_call(SYS_process_vm_readv);
    const auto map = [](const Workload& jvm, const char* via) {
        return Words{built("perf-java"), "map", jvm.pid_text(), via};
    };

    EXPECT_TRUE(refused(run_program(map(closed, "--via=agent")), "Use --via memory"));
    EXPECT_TRUE(refused(run_program(brief_recording(closed, {"--agent"})), "Leave out --agent"));
    EXPECT_TRUE(refused(run_program(unreadable + map(open, "--via=memory")), "Leave out --via"));
    EXPECT_TRUE(
        refused(run_program(unreadable + brief_recording(open, {"--no-agent"})), "Leave out --no-agent"));
    for (const Words& command :
         {unreadable + map(closed, "--via=agent"), unreadable + map(closed, "--via=memory"),
          unreadable + map(closed, "--via=auto"), unreadable + brief_recording(closed),
          unreadable + brief_recording(closed, {"--agent"}),
          unreadable + brief_recording(closed, {"--no-agent"}), brief_recording(closed, {"-e", "alloc"})}) {
        const Finished run = run_program(command);
        EXPECT_TRUE(refused(run, "error:"));
        EXPECT_THAT(run.err, Not(testing::ContainsRegex("--via|--agent|--no-agent"))) << join(command, " ");
    }
}

TEST(Causes, RunningOutOfMemory) {
    const Finished run =
        run_program({"sh", "-c", R"(seq -f 'main;f%.0f 1' 100000000 | prlimit --as=200000000 "$0" report)",
                     built("perf-java")});
    EXPECT_TRUE(refused(run, "ran out of memory"));
}

TEST(Causes, AnOldPerfIsRefusedAtOnce) {
    NEED_PERF("old-perf");
    const Workload jvm{default_jdk(), busy_jvm};
    const Words with_old_perf{"env", "PERF=" + fetched("old-perf")};
    EXPECT_TRUE(
        refused(run_program(with_old_perf + brief_recording(jvm)), "is too old: it is perf version 5.10"));
    EXPECT_TRUE(refused(run_program(with_old_perf + Words{built("perf-java"), "doctor"}), "is too old"));
}

TEST(Causes, APerfWithAnOldNumberAndNewFeaturesIsTaken) {
    const Workload jvm{default_jdk(), busy_jvm};
    const TempFolder folder;
    const std::string perf = stand_in_perf(
        folder,
        "#!/bin/sh\n[ \"$1\" != --version ] || exec echo perf version 4.18.0-553.el8\nexec perf \"$@\"\n");
    Recording recording{record_command({jvm.pid_text(), "-o", "-"}), {.environment = {perf}}};
    EXPECT_TRUE(ended_well(recording.end_after(jvm.pid(), 0.2)));
}

}  // namespace
}  // namespace perf_java::test

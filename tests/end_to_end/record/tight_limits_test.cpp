// A JVM that has nothing to spare survives every command, and attaching leaves little in one that has.
#include <fmt/core.h>

#include "os/cgroups.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/cgroup.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

const Words small_program{"-XX:+UseSerialGC", "-Xbatch", "Waiting", "busy"};
const Words big_program{
    "-XX:+UseSerialGC", "-Xmx256m", "-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=512m",
    "ManyMethods",      "100000"};
constexpr uint64_t mib = 1 << 20;

/// `figures` is a regular expression for the refusal.
void expect_to_survive_every_command(Workload& jvm, const std::string& figures) {
    const std::string pid = jvm.pid_text();
    for (const Words& command : std::vector<Words>{{"map", pid, "--via=agent"},
                                                   {"map", pid, "--follow"},
                                                   {"record", pid, "--agent", "-o", "-"},
                                                   {"record", pid, "--sampler=timer", "-o", "-"},
                                                   {"record", pid, "-e", "alloc", "-o", "-"},
                                                   {"record", pid, "-e", "lock", "-o", "-"},
                                                   {"start", pid, "-e", "alloc"},
                                                   {"top", pid, "--agent"},
                                                   {"trace", pid}}) {
        const Finished run = run_perf_java(command);
        EXPECT_TRUE(refused(run, "to be attached to safely")) << join(command, " ");
        EXPECT_THAT(run.err, ContainsRegex(figures));
    }
    EXPECT_EQ(run_perf_java({"map", pid, "--via=jcmd"}).status, 1);
    EXPECT_THAT(run_perf_java({"doctor", pid}).out, ContainsRegex(figures));
    EXPECT_THAT(run_perf_java({"map", pid}).err, HasSubstr("via memory"));
    for (const Words& command : {record_command({pid, "-o", "-"}), Words{built("perf-java"), "top", pid}}) {
        EXPECT_THAT(Recording{command}.end_after(jvm.pid(), 0).out,
                    HasSubstr("with names from its memory, sampled by"));
    }
    EXPECT_TRUE(jvm.is_alive()) << jvm.output();
    EXPECT_FALSE(has_file("/tmp/.java_pid" + pid));
}

void expect_jcmd_to_work(const Jdk& jdk, const Workload& jvm, const Words& wrapper = {}) {
    EXPECT_THAT(run_program(wrapper + Words{jdk.tool("jcmd"), jvm.pid_text(), "VM.version"}).out,
                HasSubstr("JDK"));
}

void set_limit(const Workload& jvm, const std::string& limit, const Words& wrapper = {}) {
    ASSERT_TRUE(ended_well(run_program(wrapper + Words{"prlimit", "--pid", jvm.pid_text(), limit})));
}

JDK_SUITE(TightLimits, 8, 17, 27);

TEST_P(TightLimits, AJvmAtItsCgroupsThreadLimitSurvives) {
    const Cgroup cgroup{"pids"};
    if (!cgroup.is_usable()) {
        CANNOT_RUN("This user may not make a cgroup that limits threads");
    }
    Workload jvm{jdk(), small_program, cgroup.enter()};
    cgroup.leave_room(0);
    expect_to_survive_every_command(
        jvm, R"(too few threads left .*: [0-9]+ of [0-9]+ in use \(/sys/.*/pids.max\))");
    cgroup.leave_room(100);
    expect_jcmd_to_work(jdk(), jvm);
}

TEST_P(TightLimits, AJvmWithOneFreeDescriptorSurvives) {
    Workload jvm{jdk(), small_program};
    const size_t open = folder_entries(proc_path(jvm.pid(), "fd")).size();
    set_limit(jvm, fmt::format("--nofile={}:", open + 1));
    expect_to_survive_every_command(
        jvm, R"(too few descriptors left .*: [0-9]+ of [0-9]+ in use \(RLIMIT_NOFILE\))");
    set_limit(jvm, "--nofile=100:");
    expect_jcmd_to_work(jdk(), jvm);
    EXPECT_TRUE(ended_well(run_perf_java({"map", jvm.pid_text(), "--via=agent", "--timeout=90"})));
}

TEST(TightLimitsOfAUser, AJvmAtItsUsersThreadLimitSurvivesAndIsListedSo) {
    NEED_ROOT("Another user needs root");
    const OpenCopy copy;
    const Words user = as_user(54399, 54399);
    Workload jvm{default_jdk(), Words{"-cp", copy.path()} + small_program, user};
    set_limit(jvm, fmt::format("--nproc={}:", read_process_status(jvm.pid())->threads), user);
    expect_to_survive_every_command(jvm,
                                    R"(too few threads left .*: [0-9]+ of [0-9]+ in use \(RLIMIT_NPROC\))");
    // This user has no other JVM.
    const Finished list = run_program(user + Words{copy / "perf-java", "list"});
    EXPECT_THAT(list.out, ContainsRegex(" no +Waiting"));
    EXPECT_THAT(list.err, HasSubstr("RLIMIT_NPROC"));
    set_limit(jvm, "--nproc=200:", user);
    expect_jcmd_to_work(default_jdk(), jvm, user);
}

JDK_SUITE(AJvmOfManyMethods, 17, 27);

TEST_P(AJvmOfManyMethods, SurvivesNearItsMemoryLimitAndGetsBackWhatTheAgentTook) {
    const Cgroup cgroup{"memory"};
    if (!cgroup.is_usable()) {
        CANNOT_RUN("This user may not make a cgroup that limits memory");
    }
    Workload jvm{jdk(), big_program, cgroup.enter()};
    const std::string pid = jvm.pid_text();
    cgroup.leave_room(30 * mib);
    expect_to_survive_every_command(
        jvm, R"(too little memory left .*: [0-9]+ MiB of [0-9]+ MiB in use \(/sys/.*/memory\.)");
    cgroup.leave_room(1024 * mib);
    expect_jcmd_to_work(jdk(), jvm);

    const auto resident = [&] {
        std::string status = read_file(proc_path(jvm.pid(), "status"));
        std::ranges::replace(status, '\t', ' ');
        return number_after(status, "VmRSS:").value() << 10;
    };
    const uint64_t before = resident();
    const auto expect_to_stay = [&](const char* job, uint64_t most) {
        ASSERT_TRUE(eventually([&] { return !has_thread_named(jvm.pid(), "perf-java agent"); }));
        fmt::print("After {}: {:.1f} MiB more\n", job, (double(resident()) - double(before)) / mib);
        EXPECT_LT(resident(), before + most) << job;
    };
    ASSERT_TRUE(
        ended_well(run_perf_java({"map", pid, "--via=agent", "--options=unfoldall", "--timeout=90"})));
    EXPECT_GT(count_lines(read_file(jvm.map_path())), 100'000);
    expect_to_stay("a map", 4 * mib);
    for (const Words& flags : {Words{"--agent"}, Words{"-e", "alloc"}}) {
        Recording{record_command(Words{pid, "-o", "-"} + flags)}.end_after(jvm.pid(), 0);
        expect_to_stay("a recording", 4 * mib);
    }
    // A JVM that has listed its code keeps an id for each method: 5 MiB of them, and 11 from JDK 26 on.
    ASSERT_TRUE(ended_well(run_perf_java({"map", pid, "--follow", "--timeout=90"})));
    ASSERT_TRUE(ended_well(run_perf_java({"map", pid, "--unfollow", "--timeout=90"})));
    expect_to_stay("following", (GetParam() >= 26 ? 20 : 14) * mib);
}

}  // namespace
}  // namespace perf_java::test

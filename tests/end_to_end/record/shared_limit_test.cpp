// perf-java is copied into the JVM's container, where both are under one memory limit.
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/cgroup.h"

namespace perf_java::test {
namespace {

class SharedMemoryLimit : public testing::Test {
protected:
    void SetUp() override {
        if (!cgroup.is_usable()) {
            CANNOT_RUN("This user may not make a cgroup that limits memory");
        }
        jvm.emplace(default_jdk(), Words{"-XX:+UseSerialGC", "-Xbatch", "Waiting", "busy"}, cgroup.enter());
    }

    Words inside(const std::string& command, const Words& flags) const {
        return cgroup.enter() + Words{built("perf-java"), command, jvm->pid_text()} + flags;
    }

    const TempFolder folder;
    const Cgroup cgroup{"memory"};
    std::optional<Workload> jvm;
};

TEST_F(SharedMemoryLimit, ARecorderThatWouldNotFitDoesNotBegin) {
    cgroup.leave_room(20 << 20);
    for (const char* command : {"record", "start", "top"}) {
        const Finished run = run_program(inside(command, {"-d", "5"}));
        EXPECT_TRUE(refused(run, "too little memory to record")) << command;
    }
    EXPECT_TRUE(jvm->is_alive());
}

TEST_F(SharedMemoryLimit, ARecordingIsWrittenBeforeTheMemoryRunsOut) {
    for (const char* events : {"cpu", "cpu,page-faults"}) {
        cgroup.leave_room(100 << 20);
        const std::string page = folder / (std::string{events} + ".html");
        Recording recording{inside("record", {"-e", events, "-o", page, "-o", "-"})};
        EXPECT_EQ(read_file(proc_path(recording.pid(), "oom_score_adj")), "1000\n");
        let_run(jvm->pid(), 0.5);
        cgroup.leave_room(10 << 20);

        const Finished run = recording.result();
        EXPECT_EQ(run.status, 1);
        EXPECT_THAT(run.out, AllOf(HasSubstr("ended before memory ran out"), HasSubstr("Waiting.main")));
        EXPECT_TRUE(has_file(page));
        EXPECT_TRUE(jvm->is_alive());
    }
}

TEST(BeingKilledFirst, IsNotPassedOnToACommand) {
    const Finished run =
        run_perf_java({"record", "-o", "/dev/null", "--", "cat", "/proc/self/oom_score_adj"});
    EXPECT_EQ(run.out, read_file("/proc/self/oom_score_adj"));
}

}  // namespace
}  // namespace perf_java::test

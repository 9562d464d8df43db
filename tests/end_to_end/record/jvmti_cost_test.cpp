// A JVM's first JVMTI environment slows its virtual threads for good, so only the jobs that need one make
// one.
#include <fcntl.h>
#include <sys/syscall.h>

#include <csignal>

#include "os/mappings.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {
namespace {

constexpr const char* note_on_jvmti = "note: The agent's use of JVMTI slows the switches of virtual threads";

/// Reads the flag that HotSpot tests at each switch of a virtual thread. JDK 26 moved it to another class.
bool tells_jvmti_of_switches(pid_t jvm) {
    const std::vector<Mapping> mappings = read_mappings(jvm).value();
    const auto libjvm =
        std::ranges::find_if(mappings, [](const Mapping& one) { return one.path.ends_with("/libjvm.so"); });
    const std::string symbol =
        run_program(
            {"sh", "-c", R"(nm "$0" | grep ' [bB] .*Disabler.*_notify_jvmti_eventsE$')", libjvm->path})
            .out;
    const Fd memory{open(proc_path(jvm, "mem").c_str(), O_RDONLY | O_CLOEXEC)};
    char flag = 0;
    EXPECT_EQ(
        pread(memory.get(), &flag, 1, static_cast<off_t>(libjvm->start + std::stoull(symbol, nullptr, 16))),
        1);
    return flag != 0;
}

Words without_rights() {
    return without_call(SYS_bpf) + without_call(SYS_perf_event_open) + without_call(SYS_process_vm_readv);
}

JDK_SUITE(VirtualThreadSwitches, 21, 25, 27);

TEST_P(VirtualThreadSwitches, StayFastUntilAJobNeedsJvmti) {
    const Workload jvm{jdk(), {"-Xcheck:jni", "-Xbatch", "Waiting", "busy"}};
    const TempFolder folder;
    const auto record = [&](const std::string& event) {
        return without_rights() +
               record_command({jvm.pid_text(), "-e", event, "-o", folder / event + ".folded"});
    };
    const auto output_of = [&](const std::string& event) { return Recording{record(event)}.output(); };
    Recording cpu{record("cpu")};
    EXPECT_THAT(cpu.output(), AllOf(HasSubstr("sampled by timer"), Not(HasSubstr(note_on_jvmti))));
    for (const char* event : {"wall", "nativemem"}) {
        EXPECT_THAT(output_of(event), Not(HasSubstr(note_on_jvmti))) << event;
    }
    for (const char* flag : {"--via=agent", "--unfollow"}) {
        EXPECT_TRUE(ended_well(
            run_program(without_rights() + Words{built("perf-java"), "map", jvm.pid_text(), flag})));
    }
    EXPECT_FALSE(tells_jvmti_of_switches(jvm.pid()));

    EXPECT_THAT(output_of("alloc"), HasSubstr(note_on_jvmti));
    EXPECT_TRUE(tells_jvmti_of_switches(jvm.pid()));
    EXPECT_THAT(output_of("alloc"), Not(HasSubstr(note_on_jvmti)));

    // The timers have outlasted the thread that made them.
    ASSERT_TRUE(ended_well(cpu.end_after(jvm.pid(), 0.5)));
    const Folded stacks{read_file(folder / "cpu.folded")};
    EXPECT_GT(stacks.count("Waiting.main"), 0.7 * stacks.total());
    EXPECT_TRUE(eventually([&] { return !has_thread_named(jvm.pid(), "perf-java agent"); }));
    EXPECT_THAT(jvm.output(), Not(HasSubstr("in native method")));
}

TEST_P(VirtualThreadSwitches, StayFastInACommandUnderTimers) {
    const TempFolder folder;
    Background recorder{without_rights() + record_command({"-o", folder / "x.folded", "--"}) +
                        java_command(jdk(), {"Waiting", "busy"})};
    recorder.wait_for_output("ready");
    const pid_t jvm = innermost_process(recorder.pid());
    let_run(jvm, 0.5);
    EXPECT_FALSE(tells_jvmti_of_switches(jvm));
    kill(jvm, SIGTERM);
    ASSERT_TRUE(eventually([&] { return !recorder.is_alive(); }));
    EXPECT_THAT(recorder.output(), Not(HasSubstr(note_on_jvmti)));
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Waiting.main"), 0);
}

JDK_SUITE(TimersOfNewThreads, 8, 21, 27);

// A thread lives for 40 ms, and the agent lists the threads every 50 ms at most.
TEST_P(TimersOfNewThreads, RunFromTheirStart) {
    const Workload jvm{jdk(), {"Requests"}};
    for (int round = 0; round < 2; ++round) {
        const Folded stacks = stacks_of_jvm(jvm.pid(), {"--sampler=timer"}, 0.7);
        EXPECT_GT(stacks.count("Requests.serve"), 0.7 * stacks.total());
    }
}

}  // namespace
}  // namespace perf_java::test

// By default a JVM is read from outside, and that gives what the agent would.
#include <fmt/core.h>
#include <sys/syscall.h>

#include <set>

#include "formats/readers.h"
#include "os/folder_entries.h"
#include "os/mappings.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/real_programs.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;

/// Its threads, its mapped files and its attach socket.
std::set<std::string> belongings_of(const Workload& jvm) {
    const Words threads = folder_entries(proc_path(jvm.pid(), "task"));
    std::set<std::string> things{threads.begin(), threads.end()};
    const std::vector<Mapping> mappings = read_mappings(jvm.pid()).value();
    for (const Mapping& mapping : mappings) {
        things.insert(mapping.path);
    }
    things.insert(has_file("/tmp/.java_pid" + jvm.pid_text()) ? "socket" : "no socket");
    return things;
}

Profile profile_at(const std::string& path) {
    Input input{path};
    return read_pprof(input, {.detail = Detail::times}).tracks[0];
}

EVERY_RELEASE_SUITE(Defaults);

TEST_P(Defaults, LeaveNoSocketThreadOrMappingInTheJvm) {
    const Workload jvm{
        jdk(),
        {"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+EnableDynamicAgentLoading", "-Xbatch", "Waiting", "busy"}};
    const std::string pid = jvm.pid_text();
    const TempFolder folder;
    const std::set<std::string> before = belongings_of(jvm);

    EXPECT_GT(stacks_of_jvm(jvm.pid(), {}, 0.2).count("Waiting.main"), 0);
    EXPECT_TRUE(ended_well(run_perf_java({"map", pid})));
    EXPECT_TRUE(ended_well(Recording{{built("perf-java"), "top", pid}}.end_after(jvm.pid(), 0.2)));
    EXPECT_TRUE(
        ended_well(Recording{{built("perf-java-flames"), pid},
                             {.environment = {"PERF_JAVA_TMP=" + folder.path()}, .folder = folder.path()}}
                       .end_after(jvm.pid(), 0.2)));
    EXPECT_TRUE(ended_well(run_perf_java({"start", pid})));
    let_run(jvm.pid(), 0.2);
    EXPECT_TRUE(ended_well(run_perf_java({"stop", pid, "-o", folder / "x.svg"})));
    EXPECT_TRUE(ended_well(run_perf_java({"doctor", pid})));

    EXPECT_THAT(belongings_of(jvm), testing::IsSubsetOf(before));
    EXPECT_EQ(jvm.output(), "ready\n");
}

TEST_P(Defaults, LoadNothingIntoACommandAndStillGetExactInlining) {
    const TempFolder folder;
    Background record{record_command({"-F", "999", "-o", folder / "x.folded", "--"}) +
                      java_command(jdk(), {"-XX:+UseSerialGC", "Split", "280"})};
    record.wait_for_output("ready");
    const pid_t jvm = std::stoi(run_program({"pgrep", "-x", "-P", record.pid_text(), "java"}).out);
    let_run(jvm, 3);
    EXPECT_THAT(read_file(proc_path(jvm, "maps")),
                AllOf(Not(HasSubstr("libperfmap")), Not(HasSubstr("perf-java-agent"))));
    record.child().signal(SIGTERM);
    record.child().wait();
    EXPECT_TRUE(is_split(Folded{read_file(folder / "x.folded")}));
    EXPECT_THAT(record.output(), Not(HasSubstr("inlined")));
}

TEST_P(Defaults, MarkGcPausesFromTheJvmsCounters) {
    const Words collectors{"Serial", "G1", "Z", "Parallel", "G1", "Shenandoah", "Z", "Serial"};
    const std::string& collector =
        collectors.at(std::ranges::find(jdk_versions, GetParam()) - jdk_versions.begin());
    Workload jvm{jdk(), collector_flags(GetParam(), collector) + Words{"Pauses"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "-o", folder / "x.pb.gz"})};
    jvm.type("\n");
    jvm.wait_for_output("done");
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0)));

    const std::vector<Marker> pauses = profile_at(folder / "x.pb.gz").info.markers;
    const std::string output = jvm.output();
    int marked = 0;
    std::chrono::nanoseconds collecting{};
    for (const std::string_view line : split(output, "\n")) {
        if (const auto words = split(line, " "); words.front() == "collected") {
            const std::chrono::nanoseconds start{*parse_integer<int64_t>(words[1])};
            const std::chrono::nanoseconds end{*parse_integer<int64_t>(words[2])};
            collecting += end - start;
            marked += std::ranges::any_of(pauses, [&](const Marker& pause) {
                return pause.start > start - 20ms && pause.start + pause.length < end + 20ms;
            });
        }
    }
    std::chrono::nanoseconds paused{};
    for (const Marker& pause : pauses) {
        paused += pause.length;
    }
    fmt::print("{}: {} pauses, {} of 10 collections marked in their place\n", collector, pauses.size(),
               marked);
    EXPECT_GE(pauses.size(), 10);
    // A recorder that stands still for a while knows only how many pauses it has missed.
    EXPECT_GE(marked, 6);
    EXPECT_GT(paused, 0ns);
    EXPECT_LE(paused, collecting);
}

void expect_whole_names_of_requests(pid_t jvm) {
    const Folded stacks = stacks_of_jvm(jvm, {"--threads"}, 3);
    const double named = stacks.count_if([](const std::string& stack) {
        return stack.starts_with("handler of request ") && contains(stack, " of the shop;") &&
               contains(stack, "Requests.serve");
    });
    fmt::print("{} of {} samples have the whole name\n", named, stacks.count("Requests.serve"));
    EXPECT_GT(named, 0.9 * stacks.count("Requests.serve"));
}

TEST_P(Defaults, GiveTheWholeNamesOfThreadsThatHaveEnded) {
    expect_whole_names_of_requests(Workload{jdk(), {"Requests"}}.pid());
}

TEST(DefaultsInAContainer, GiveTheWholeNamesOfThreadsThatHaveEnded) {
    NEED_ROOT("A container needs root");
    const OpenCopy copy;
    Background container{unshared({"--pid", "--mount-proc"}, own_tmp()) +
                         copy.java(default_jdk(), {"Requests"})};
    container.wait_for_output("ready");
    expect_whole_names_of_requests(innermost_process(container.pid()));
}

TEST(DefaultsInTheBackground, PutGcPausesAndWarningsIntoADump) {
    Workload jvm{default_jdk(), {"-XX:+UseSerialGC", "-Xbatch", "Pauses"}};
    const TempFolder folder;
    ASSERT_TRUE(ended_well(run_perf_java({"start", jvm.pid_text(), "-F", "499"})));
    jvm.type("\n");
    jvm.wait_for_output("done");
    for (const char* command : {"dump", "dump", "stop"}) {
        ASSERT_TRUE(ended_well(run_perf_java({command, jvm.pid_text(), "-o", folder / "x.pb.gz"})));
        const ProfileInfo info = profile_at(folder / "x.pb.gz").info;
        EXPECT_EQ(info.markers.size(), 10) << command;
        EXPECT_THAT(info.warnings, testing::Contains(HasSubstr("[inlined code]"))) << command;
    }
}

JDK_SUITE(CallerWhoMayNotRead, 8, 17, 25, 27);

TEST_P(CallerWhoMayNotRead, GetsWholeStacksFromTheMemoryThatTheAgentLends) {
    const Workload jvm{jdk(), {"-Xbatch", "Waiting", "busy"}};
    const TempFolder folder;
    const Words confined = without_call(SYS_process_vm_readv);
    Recording recording{
        confined + record_command({jvm.pid_text(), "-F", "499", "--threads", "-o", folder / "x.folded"})};
    EXPECT_TRUE(eventually([&] { return !has_thread_named(jvm.pid(), "perf-java agent"); }))
        << "nothing listens";
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 1)));
    EXPECT_GE(whole_share(Folded{read_file(folder / "x.folded")}, "Waiting.main"), 0.99);
    EXPECT_THAT(recording.output(), HasSubstr("a seccomp filter forbids process_vm_readv"));
    EXPECT_THAT(recording.output(), Not(HasSubstr("virtual threads")));

    const Finished map = run_program(confined + Words{built("perf-java"), "map", jvm.pid_text()});
    EXPECT_THAT(map.err, AllOf(HasSubstr("via agent"), Not(HasSubstr("virtual threads"))));
    EXPECT_THAT(read_file(jvm.map_path()), HasSubstr("LWaiting;::step"));
}

}  // namespace
}  // namespace perf_java::test

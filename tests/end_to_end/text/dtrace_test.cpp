#include <sys/stat.h>

#include <filesystem>

#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// Stands in for dtrace: it keeps its arguments, and replays stacks in which one address lies in
/// the first method of java.lang that the map has.
constexpr const char* stand_in_dtrace = R"(#!/bin/sh
printf '%s\n' "$@" >arguments
for pid; do :; done
replay() {
    printf 'CPU     ID                    FUNCTION:NAME\n  0  64091                        :tick-15s \n\n'
    [ "$MODE" != idle ] || exit 0
    address=$(grep -m1 'java.lang.*::' "/tmp/perf-$pid.map" | cut -d' ' -f1)
    printf '\n    libc.so.1`write+0x7\n    0x%s\n    libjvm.so`JavaCalls::call(Thread*)+0x3a\n      %s\n' "$address" "$1"
    exit 0
}
case $MODE in
    refuse) echo 'dtrace: failed to initialize dtrace: DTrace requires additional privileges' >&2 && exit 1 ;;
    wait) trap 'replay 12' INT && echo waiting >&2 && while :; do sleep 0.1; done ;;
esac
replay 340
)";

class Dtrace : public testing::Test {
protected:
    Dtrace() { chmod(files.add("dtrace", stand_in_dtrace).c_str(), 0755); }

    ChildOptions with(const Words& variables) const {
        return {
            .environment = Words{"PATH=" + files.path() + ":" + std::getenv("PATH"),
                                 "DTRACE_JAVA_TMP=" + files.path(), "FLAMEGRAPH_DIR", "PERF_MAP_OPTIONS"} +
                           variables,
            .folder = files.path()};
    }

    Finished run(const char* script, const std::string& pid, const Words& variables = {}) const {
        return run_program({built(script), pid}, {}, with(variables));
    }

    InputFiles files;
};

Words compiled_waiting() {
    return {"-Xbatch", "-XX:TieredStopAtLevel=1", "Waiting"};
}

TEST_F(Dtrace, FlamesDrawsTheStacksWithJavaNames) {
    const Workload jvm{default_jdk(), compiled_waiting()};
    const std::string pid = jvm.pid_text();
    const Finished finished = run("dtrace-java-flames", pid);
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(finished.out, "Flame graph: " + files / ("flamegraph-" + pid + ".svg\n"));
    EXPECT_EQ(read_file(files / "arguments"),
              "-x\nustackframes=100\n-n\nprofile-99 /pid == " + pid +
                  " && arg1/ { @[ustack()] = count(); } tick-15s { exit(0); }\n-p\n" + pid + "\n");
    EXPECT_THAT(read_file(files / ("dtrace-" + pid + ".data")), HasSubstr("libc.so.1`write+0x7"));
    EXPECT_THAT(read_file(files / ("out-" + pid + ".collapsed")),
                testing::MatchesRegex("libjvm.so`JavaCalls::call;.*java\\.lang\\..*;libc.so.1`write 340\n"));
    EXPECT_THAT(xpath_of(read_file(files / ("flamegraph-" + pid + ".svg")), "string(//*[@id='frames'])"),
                AllOf(HasSubstr("java.lang."), HasSubstr("write (340 samples, 100.00%)")));
}

TEST_F(Dtrace, TheVariablesSetTheProgramAndTheFiles) {
    const Workload jvm{default_jdk(), compiled_waiting()};
    const Finished finished = run("dtrace-java-flames", jvm.pid_text(),
                                  {"DTRACE_SECONDS=2", "DTRACE_FREQ=997", "DTRACE_FRAMES=500",
                                   "DTRACE_DATA_FILE=my stacks", "DTRACE_FLAME_OUTPUT=my graph.svg",
                                   "DTRACE_FLAME_OPTS=--title=Mine --inverted", "PERF_MAP_OPTIONS=msig"});
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(read_file(files / "arguments"),
                AllOf(HasSubstr("ustackframes=500"), HasSubstr("profile-997 "), HasSubstr("tick-2s")));
    EXPECT_THAT(read_file(files / "my stacks"), HasSubstr("340"));
    EXPECT_THAT(read_file(files / "my graph.svg"), AllOf(HasSubstr(">Mine<"), HasSubstr("java/lang/")));
}

TEST_F(Dtrace, CtrlCStillGivesTheGraph) {
    const Workload jvm{default_jdk(), compiled_waiting()};
    ChildOptions options = with({"MODE=wait", "DTRACE_FLAME_OUTPUT=graph.svg"});
    options.own_process_group = true;
    Background script{{"env", "--default-signal=INT", built("dtrace-java-flames"), jvm.pid_text()}, options};
    script.wait_for_output("waiting");
    kill(-script.pid(), SIGINT);
    ASSERT_EQ(script.child().wait(), 0) << script.output();
    EXPECT_THAT(read_file(files / "graph.svg"), HasSubstr("all (12 samples"));
}

TEST_F(Dtrace, AFailureNamesItsCauseAndKeepsTheEarlierRecording) {
    const Workload jvm{default_jdk(), compiled_waiting()};
    const std::string data = files.add("dtrace-" + jvm.pid_text() + ".data", "earlier");
    const std::pair<const char*, const char*> cases[] = {
        {"MODE=refuse", "requires additional privileges\nerror: DTrace failed"},
        {"MODE=idle", "DTrace took no samples"},
        {"DTRACE=/no/dtrace", "Cannot run /no/dtrace"},
        {"DTRACE_SECONDS=1s { system(); }",
         "DTRACE_SECONDS is '1s { system(); }', which is not a whole number"},
        {"DTRACE_FREQ=0", "DTRACE_FREQ is '0'"},
        {"DTRACE_FLAME_OUTPUT=/no/graph.svg", "Set DTRACE_FLAME_OUTPUT"},
        {"DTRACE_FLAME_OPTS=--colors=pink", "DTRACE_FLAME_OPTS is"},
        {"DTRACE_COLLAPSE_OPTS=--nonsense", "DTRACE_COLLAPSE_OPTS is"},
    };
    for (const auto& [variable, cause] : cases) {
        const Finished finished = run("dtrace-java-flames", jvm.pid_text(), {variable});
        EXPECT_NE(finished.status, 0) << variable;
        EXPECT_THAT(finished.err, HasSubstr(cause));
        EXPECT_EQ(read_file(data), "earlier");
    }
}

TEST_F(Dtrace, IsNotRunOnAProcessThatIsNoJvm) {
    Background sleeper{{"sleep", "600"}};
    EXPECT_EQ(run("dtrace-java-record-stack", sleeper.pid_text()).status, 1);
    EXPECT_EQ(run("dtrace-java-record-stack", "java").status, 2);
    EXPECT_FALSE(std::filesystem::exists(files / "arguments"));
    EXPECT_TRUE(sleeper.is_alive());
}

}  // namespace
}  // namespace perf_java::test

#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

size_t lines_with(const std::string& log, const std::string& event, const std::string& words = {}) {
    return std::ranges::count_if(split(log, "\n"), [&](std::string_view line) {
        return contains(line, event) && contains(line, words);
    });
}

EVERY_JDK_SUITE(Trace);

TEST_P(Trace, LogsACommandFromItsStartToItsEnd) {
    const TempFolder folder;
    const Finished run = run_perf_java(
        Words{"trace", "--json", "-o", folder / "log", "--"} +
            java_command(jdk(),
                         checked_jvm_flags + Words{"-XX:+UseSerialGC", "-Xms128m", "-XX:-Inline", "Events"}),
        "compile\nthreads\ngc\ngc\nexit\n");
    EXPECT_EQ(run.status, 7) << run.err;
    EXPECT_EQ(run.out, "ready\ncompile done\nthreads done\ngc done\ngc done\n");
    const std::string log = read_file(folder / "log");
    const std::vector<std::string_view> lines = split(log, "\n");
    EXPECT_THAT(lines.at(0), HasSubstr(R"("event":"jvm-start")"));
    EXPECT_THAT(lines.back(), HasSubstr(R"("event":"jvm-end","orderly":true)"));
    EXPECT_EQ(lines_with(log, "thread-start", R"("name":"a worker with a long name )"), 25);
    EXPECT_EQ(lines_with(log, "thread-end", R"("name":"a worker with a long name )"), 25);
    EXPECT_EQ(lines_with(log, "gc-pause", "length_ns"), 2);
    EXPECT_EQ(lines_with(log, "class-load", R"("class":"Events$Odd")"), 1);
    EXPECT_GE(lines_with(log, "compile", R"-("method":"Events$Odd.größe𝒳","signature":"(J)J")-"), 1);
    EXPECT_EQ(lines_with(log, "dropped"), 0);
}

TEST(TraceOfAPid, LogsTheChosenEventsLiveUntilCtrlCOrAKill) {
    Subject jvm{default_jdk()};
    Background gc_log{{built("perf-java"), "trace", jvm.pid_text(), "--events", "jvm, gc"}};
    gc_log.wait_for_output("jvm-attach");
    Background whole_log{{built("perf-java"), "trace", jvm.pid_text()}};
    whole_log.wait_for_output("jvm-attach");
    jvm.run("threads");
    jvm.run("gc");
    gc_log.wait_for_output("gc-pause");
    gc_log.child().signal(SIGINT);
    EXPECT_EQ(gc_log.child().wait(), 0);
    EXPECT_THAT(gc_log.output(), ContainsRegex(jvm.pid_text() + " gc-pause +[0-9]+\\.[0-9]{3} ms\n$"));
    EXPECT_EQ(lines_with(gc_log.output(), "thread-"), 0);

    whole_log.wait_for_output("gc-pause");
    jvm.child().signal(SIGKILL);
    EXPECT_EQ(whole_log.child().wait(), 0);
    EXPECT_EQ(lines_with(whole_log.output(), "thread-start", "a worker"), 25);
    EXPECT_EQ(lines_with(whole_log.output(), "jvm-end", "killed"), 1);
}

TEST(TraceOutput, IsNotWrittenThroughALink) {
    const TempFolder folder;
    output_of({"ln", "-s", folder / "elsewhere", folder / "log"});
    const Finished run = run_perf_java({"trace", "-o", folder / "log", "--", "echo", "ran"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("symbolic link"));
    EXPECT_EQ(run.out, "");
    EXPECT_FALSE(try_read_file(folder / "elsewhere"));
}

TEST(TraceUsage, NamesWhatIsWrong) {
    const std::pair<Words, std::string> cases[] = {{{}, "one JVM, or a command"},
                                                   {{"--events=gcs", "--", "true"}, "no event 'gcs'"},
                                                   {{"--events=,", "--", "true"}, "names no event"},
                                                   {{"-d", "soon", "--", "true"}, "cannot take 'soon'"}};
    for (const auto& [arguments, said] : cases) {
        const Finished run = run_perf_java(Words{"trace"} + arguments);
        EXPECT_EQ(run.status, 2);
        EXPECT_THAT(run.err, HasSubstr(said));
    }
    const Finished no_jvm = run_perf_java({"trace", "-d", "5m", "--", "sh", "-c", "exit 3"});
    EXPECT_EQ(no_jvm.status, 3);
    EXPECT_THAT(no_jvm.err, HasSubstr("started no JVM"));
}

}  // namespace
}  // namespace perf_java::test

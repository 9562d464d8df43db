// A command line may hold passwords, and profiles get passed around.
#include "os/output_file.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/exports/mock_server.h"

namespace perf_java::test {
namespace {

const Words secret_program{"-Ddb.password=hunter2", "Split", "1", "--token=hunter2"};

std::string unpacked(const std::string& bytes) {
    return run_program({"gzip", "-dcf"}, bytes).out;
}

TEST(Secrets, OfACommandAreInNoOutput) {
    const TempFolder folder;
    setenv("no_proxy", "127.0.0.1", 1);
    MockServer server;
    const Words names{"x.html", "x.svg", "x.txt", "x.folded", "x.pb.gz", "x.speedscope.json", "x.data"};
    Words flags{"--push", server.url()};
    for (const std::string& name : names) {
        flags = flags + Words{"-o", folder / name};
    }
    Background record{record_command(flags + Words{"--"}) + java_command(default_jdk(), secret_program)};
    const MockServer::Request pushed = server.take();
    pushed.answer(200);
    ASSERT_EQ(record.child().wait(), 0) << record.output();
    EXPECT_THAT(record.output(), Not(HasSubstr("hunter2")));
    for (const std::string& name : names + Words{"x.data.symbols"}) {
        EXPECT_FALSE(contains(unpacked(read_file(folder / name)), "hunter2")) << name;
    }
    EXPECT_THAT(read_file(folder / "x.txt"), testing::ContainsRegex("Command +Split\n"));

    EXPECT_THAT(pushed.head, AllOf(HasSubstr("name=Split%7B"), Not(HasSubstr("hunter2"))));
    EXPECT_FALSE(contains(unpacked(pushed.body), "hunter2"));
}

TEST(Secrets, OfAnotherProgramLeaveItsName) {
    const Finished run = run_program(record_command({"-o", "-", "--", "/usr/bin/env", "PASSWORD=hunter2"}) +
                                     java_command(default_jdk(), secret_program));
    EXPECT_THAT(run.out, AllOf(testing::ContainsRegex("Command +env\n"), Not(HasSubstr("hunter2"))));
}

TEST(Secrets, InAnArgumentFileAreNotTakenForTheMainClass) {
    const TempFolder folder;
    write_file(folder / "options",
               "-Downer=O'Brien\n-Da=\"x\\\" hunter2\"\r\n-Db='y \\\n  hunter2'\nSplit 1\n");
    const Finished run = run_program(record_command({"-o", "-", "--"}) +
                                     java_command(default_jdk(), {"@" + folder / "options", "hunter2"}));
    EXPECT_THAT(run.out, AllOf(testing::ContainsRegex("Command +Split\n"), Not(HasSubstr("hunter2"))));

    write_file(folder / "options", "Waiting");
    const Workload jvm{default_jdk(), {"@" + folder / "options", "hunter2"}};
    write_file(folder / "options", "-Xmx1g");
    EXPECT_THAT(run_perf_java({"doctor", jvm.pid_text()}).out,
                AllOf(HasSubstr("runs Waiting"), Not(HasSubstr("hunter2"))));
}

TEST(Secrets, InStockPerfsFileStayThere) {
    const TempFolder folder;
    for (const Words& dashes : {Words{"--"}, Words{}}) {
        ASSERT_TRUE(ended_well(run_program(Words{"perf", "record", "-e", "cpu-clock:u", "--no-buildid",
                                                 "--no-bpf-event", "-o", folder / "perf.data"} +
                                           dashes + java_command(default_jdk(), secret_program))));
        const std::string summary = run_perf_java({"report", folder / "perf.data"}).out;
        EXPECT_THAT(summary, AllOf(HasSubstr("samples"), Not(HasSubstr("hunter2"))));
        EXPECT_EQ(contains(summary, "Split\n"), !dashes.empty());
    }
}

}  // namespace
}  // namespace perf_java::test

// Runs each part that has threads, so that `./dev sanitize` can watch them with ThreadSanitizer. A race makes
// a program exit with 66.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <list>
#include <thread>

#include "agent/core/guard.h"
#include "agent/core/mailbox.h"
#include "os/fd.h"
#include "os/output_file.h"
#include "tests/exports/mock_server.h"
#include "tests/support/folded.h"
#include "tests/support/needs.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {

namespace {

TEST(Threads, OfARecorderWorkTogether) {
    const Workload jvm{default_jdk(), {"Churn", "280"}};
    const TempFolder folder;
    for (const std::string event : {"cpu", "wall"}) {
        if (event == "wall") {
            NEED_ROOT("Sampling context switches needs root");
        }
        const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", event, "-d", "2", "-o",
                                            folder / "x.folded", "-o", folder / "x.data"});
        ASSERT_EQ(run.status, 0) << run.err;
        EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Churn."), 0);
    }
}

TEST(Threads, OfAHeapsAnalysisWorkTogether) {
    const TempFolder folder;
    ASSERT_EQ(run_program(java_command(default_jdk(), {"BigHeap", "20000", folder / "x.hprof"})).status, 0);
    ASSERT_EQ(run_program({"gzip", "-1", "--keep", folder / "x.hprof"}).status, 0);
    for (const std::string name : {"x.hprof", "x.hprof.gz"}) {
        const Finished run = run_perf_java({"heap", folder / name});
        ASSERT_EQ(run.status, 0) << run.err;
        EXPECT_THAT(run.out, testing::HasSubstr("BigHeap.CUSTOMERS"));
    }
}

TEST(Threads, OfSeveralEventsShareTheirTables) {
    const Workload jvm{default_jdk(), {"Churn", "280"}};
    const Finished periods =
        run_perf_java({"record", jvm.pid_text(), "-e", "all", "--every", "1", "-d", "2.5", "-o", "-"});
    ASSERT_EQ(periods.status, 0) << periods.err;
    EXPECT_THAT(periods.out, testing::HasSubstr("Churn"));
    const Finished command = run_perf_java(Words{"record", "-e", "all", "-o", "-", "--"} +
                                           java_command(default_jdk(), {"Churn", "1"}));
    ASSERT_EQ(command.status, 0) << command.err;
    EXPECT_THAT(command.out, testing::HasSubstr("Churn"));
}

TEST(Threads, ThatWalkDeepStacksWorkTogether) {
    const Workload jvm{default_jdk(), {"-Xint", "Deep", "2000"}};
    const TempFolder folder;
    for (const char* sampler : {"--sampler=auto", "--sampler=perf"}) {
        const Finished run = run_perf_java(
            {"record", jvm.pid_text(), sampler, "-F", "3000", "-d", "0.5", "-o", folder / "x.folded"});
        ASSERT_EQ(run.status, 0) << run.err;
        EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Deep.work"), 0);
    }
}

TEST(Threads, OfSeveralJvmsShareTheOutputsAndThePusher) {
    NEED_ROOT("A pid namespace needs root");
    const Sandbox sandbox;
    const OpenCopy copy;
    std::list<Background> jvms;
    for (int count = 0; count < 2; ++count) {
        jvms.emplace_back(sandbox.enter() + copy.java(default_jdk(), {"Restless", "280"}))
            .wait_for_output("ready");
    }
    const MockServer server;
    const std::jthread answering{[&] {
        server.take().answer(200);
        server.take().answer(200);
    }};

    const Finished run =
        run_program(sandbox.enter() + Words{built("perf-java"), "record", "--all", "-d", "4",
                                            "--format=folded", "-o", "-", "--push", server.url()});

    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_GT(Folded{run.out}.count("Restless.main"), 0);
}

TEST(Threads, ReadBuildAndWriteTheStacksOfALongInput) {
    std::string text;
    for (int sample = 0; sample < 40'000; ++sample) {
        text += fmt::format("a {} 1.000000: 1 {}:\n\t1 f{} (/a)\n\t2 main (/a)\n\n", sample % 7,
                            sample % 2 == 0 ? "cycles" : "faults", sample);
    }

    const Finished run = run_perf_java({"report", "-e", "faults", "--format=folded"}, text);

    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(Folded{run.out}.count("main;f"), 20'000);
}

TEST(Threads, ReadAMapBesideAReport) {
    const Workload jvm{default_jdk(), {"-Xint", "Deep", "100"}};
    const TempFolder folder;
    const Finished recorded = run_program({"perf", "record", "-e", "cpu-clock", "-F", "5000", "-g", "-o",
                                           folder / "x.data", "-p", jvm.pid_text(), "--", "sleep", "0.5"});
    ASSERT_EQ(recorded.status, 0) << recorded.err;
    ASSERT_EQ(run_perf_java({"map", jvm.pid_text()}).status, 0);

    const Finished run = run_perf_java({"report", folder / "x.data", "--format=folded"});

    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_GT(Folded{run.out}.count("Interpreter"), 0);
}

TEST(Threads, ThatAbandonAStepLeaveTheAgentsMailboxToTheOthers) {
    agent::Mailbox mailbox;
    mailbox.open();
    std::mutex mutex;
    std::atomic<int> abandoned = 0;
    const auto post = [&] {
        for (int step = 0; step < 1000; ++step) {
            abandoned += !agent::run_guarded([&] {
                mailbox.post(Tick{});
                const agent::Lock lock{mutex};
                if (step % 2 == 0) {
                    agent::abandon_step();
                }
            });
        }
    };
    std::string records;
    for (const std::jthread first{post}, second{post};
         records.size() < 2000 * encode_message(Tick{}).size();) {
        records += mailbox.take(false).records;
    }

    EXPECT_EQ(abandoned, 1000);
}

}  // namespace

}  // namespace perf_java::test

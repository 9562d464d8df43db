#include "attach/load/agent_connection.h"
#include "attach/load/agent_listener.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "record/samplers/agent/agent_events.h"
#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

constexpr double megabyte = 1 << 20;

const Words with_exceptions{agent_flag("exceptions,unfollow"), "Events"};

Finished record_command(const Jdk& jdk, const Words& flags, const Words& jvm_flags, const std::string& jobs) {
    return run_perf_java(Words{"record"} + flags + Words{"--"} +
                             java_command(jdk, checked_jvm_flags + jvm_flags + Words{"Events"}),
                         jobs);
}

double count_ending(const Folded& stacks, const std::string& end) {
    return stacks.count_if([&](const std::string& stack) { return stack.ends_with(end); });
}

double number_after(const std::string& text, const std::string& words) {
    return std::stod(text.substr(text.find(words) + words.size()));
}

JDK_SUITE(Allocations, 11, 17, 21, 25);

// An interval that is given is never stretched. 2 GB then make 4,096 samples, so the bounds lie at 6 sigma or
// more.
TEST_P(Allocations, AreSplitThreeToOneAndAddUp) {
    const Folded stacks = Subject{jdk()}.record_folded({"-e", "alloc", "--interval=512k"}, "alloc");
    const double three = stacks.count("Events.main;Events.run;Events.threeMegabytes;byte[]");
    const double one = stacks.count("Events.main;Events.run;Events.oneMegabyte;long[]");
    EXPECT_NEAR(three / (three + one), 0.75, 0.05);
    EXPECT_NEAR(stacks.total() / megabyte, 2048, 204);
    RecordProperty("share", std::to_string(three / (three + one)));
    RecordProperty("megabytes", std::to_string(stacks.total() / megabyte));
}

// The tiny objects get 500 samples, so the bounds lie at 5 sigma or more. A thread's first round may be
// unsampled.
TEST_P(Allocations, OfMixedSizesAreRightAcrossCollectionsAndNewThreads) {
    Subject jvm{jdk(), {"MixedSizes", "100"}};
    jvm.run("pool 1 8");
    for (const char* job : {"pool 10 4", "fresh 500 8"}) {
        const Folded stacks = jvm.record_folded({"-e", "alloc", "--interval=16k"}, job);
        constexpr double kib_of_each_request = 4000 * 1024;
        for (const auto& [site, kib] : {std::pair{"tiny", 2}, {"small", 10}, {"medium", 40}, {"large", 64}}) {
            EXPECT_NEAR(stacks.count(std::string{"MixedSizes."} + site) / kib_of_each_request / kib, 0.97,
                        0.28)
                << job << ", " << site;
        }
        EXPECT_NEAR(stacks.total() / kib_of_each_request / 116, 1, 0.03) << job;
    }
}

TEST_P(Allocations, ThatStayInAThreadsOldBufferAreCountedAsUnsampled) {
    Subject jvm{jdk(), {"-Xmx256m", "-Xmn128m", "-XX:TLABSize=256k", "-XX:-ResizeTLAB", "MixedSizes", "20"}};
    jvm.run("quiet 1 1");
    const Folded stacks = jvm.record_folded({"-e", "alloc", "--interval=1k"}, "quiet 1 32");
    // A few threads get a short buffer, from the end of a region, and use it up.
    constexpr double allocated = 20 * 32 * 2048;
    EXPECT_GT(stacks.count("[unsampled]") / allocated, 0.25);
    EXPECT_NEAR((stacks.count("[unsampled]") + stacks.count("MixedSizes.tiny")) / allocated, 1, 0.15);
}

// Thinning leaves about 100 samples a second, which it spreads evenly over those that the JVM offers.
TEST(AllocationsWithTheDefaultThinning, AreSplitThreeToOneAndAddUp) {
    Subject jvm{default_jdk()};
    const Folded stacks = jvm.record_folded({"-e", "alloc"}, "alloc for long");
    const double three = stacks.count("Events.threeMegabytes");
    EXPECT_NEAR(three / (three + stacks.count("Events.oneMegabyte")), 0.75, 0.06);
    EXPECT_NEAR(stacks.total() / megabyte / number_after(jvm.output(), "megabytes "), 1, 0.1);
}

TEST_P(Allocations, ThatLeakRankFirstWhileHeavierGarbageDoesNot) {
    const std::string table = Subject{jdk()}.record(
        {"-e", "alloc", "--live", "--interval=8k", "--format=text", "--view=sites"}, "leak");
    std::string digits = table;
    std::erase(digits, ',');
    const std::vector<std::string_view> rows = split(digits, "\n");
    const std::vector<std::string_view> first = split(rows.at(2), " ");
    ASSERT_EQ(first.size(), 9) << table;
    EXPECT_EQ(first[8], "int[]");
    EXPECT_NEAR(std::stod(std::string{first[3]}) / megabyte, 32, 5);
    EXPECT_NEAR(std::stod(std::string{first[4]}) / 1024, 32, 5);
    EXPECT_THAT(table, HasSubstr("Trace 1\n    Events.leakMegabyte(Events.java:"));
    // The garbage: at most its last object is live, of some 100 MB.
    EXPECT_THAT(digits,
                ContainsRegex(
                    "% +[0-9]{1,4} +[0-9] +(9[0-9]|1[01][0-9]|8[5-9])[0-9]{6} +[0-9]+ +[0-9]+ +byte\\[\\]"));
}

TEST_P(Allocations, ThatADumpCallsLiveHaveSurvivedACollection) {
    // The young generation holds all the garbage, so the JVM collects none by itself.
    Subject jvm{jdk(), {"-Xmx1g", "-Xmn600m", "Events"}};
    output_of({built("perf-java"), "start", jvm.pid_text(), "-e", "alloc", "--live", "--interval=8k"});
    jvm.run("leak");
    for (const char* command : {"dump", "dump", "stop"}) {
        const Folded live{
            output_of({built("perf-java"), command, jvm.pid_text(), "--format=folded", "-o", "-"})};
        EXPECT_GT(live.count("Events.leakMegabyte") / megabyte, 15) << command;
        EXPECT_LT(live.count("Events.threeMegabytes") / megabyte, 0.1) << command;
    }
}

TEST_P(Allocations, OfACommandAreCollectedAtItsExit) {
    const TempFolder folder;
    const Finished run =
        record_command(jdk(), {"-e", "alloc", "--live", "--interval=8k", "-o", folder / "live.folded"},
                       {"-XX:+UseG1GC"}, "leak\nexit\n");
    EXPECT_EQ(run.status, 7) << run.err;
    EXPECT_THAT(run.err, Not(HasSubstr("no collection")));
    const Folded stacks{read_file(folder / "live.folded")};
    EXPECT_NEAR(stacks.count("leakMegabyte;int[]") / megabyte, 32, 5);
    EXPECT_LT(stacks.count("threeMegabytes") / megabyte, 0.1);
}

TEST(AllocationsThatSurvive, HaveEveryAgeInALeakAndOneInACache) {
    const std::string kept = Subject{default_jdk(), {"-Xmx256m", "Events"}}.record(
        {"-e", "alloc", "--live", "--interval=8k", "--format=pprof"}, "age");
    const std::string summary = run_perf_java({"report"}, kept).out;
    const std::string ages = summary.substr(summary.find("Live bytes by age"));
    // A busy machine may leave the oldest and the youngest range empty.
    const std::string some = "[0-9.]+ [KM]iB +";
    EXPECT_THAT(ages, ContainsRegex("\n[ -]*(" + some + "){3,5}[ -]*int\\[\\] +Events.leakMegabyte\n"));
    EXPECT_THAT(ages,
                ContainsRegex("\n[ -]*(" + some + "){1,2}(- +){2,4}char\\[\\] +Events.cacheMegabyte\n"));
}

TEST(AllocationSummary, GivesEachTotalWithItsMetric) {
    EXPECT_THAT(Subject{default_jdk()}.record({"-e", "alloc", "--format=text"}, "alloc"),
                ContainsRegex("Total +[0-9.]+ GiB alloc_space, [0-9,]+ alloc_objects\n"));
}

TEST(AllocationsOfGarbageAlone, SayThatNothingSurvived) {
    Subject jvm{default_jdk()};
    // What a first run loads and links stays alive.
    jvm.run("alloc");
    Background recorder{{built("perf-java"), "record", jvm.pid_text(), "-e", "alloc", "--live",
                         "--interval=128m", "-o", "-"}};
    recorder.wait_for_output("Recording");
    jvm.run("alloc");
    recorder.child().signal(SIGINT);
    EXPECT_EQ(recorder.child().wait(), 0);
    EXPECT_THAT(recorder.output(), HasSubstr("survived the collection, so no leak shows"));
}

TEST(AllocationsWithoutACollector, AreNotSilentlyCalledLive) {
    const TempFolder folder;
    Subject jvm{default_jdk(),
                {"-XX:-UseSerialGC", "-Xmx256m", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC",
                 "-Xlog:disable", "Events"}};
    Background recorder{{built("perf-java"), "record", jvm.pid_text(), "-e", "alloc", "--live", "-o",
                         folder / "live.folded"}};
    recorder.wait_for_output("Recording");
    jvm.run("leak");
    recorder.child().signal(SIGINT);
    EXPECT_EQ(recorder.child().wait(), 0);
    EXPECT_THAT(recorder.output(), HasSubstr("ran no collection"));
}

TEST_P(Allocations, UnderZgcAreToldFromGarbageAtTheExit) {
    const TempFolder folder;
    const Finished run =
        record_command(jdk(), {"-e", "alloc", "--live", "--interval=8k", "-o", folder / "live.folded"},
                       {"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"}, "leak\n");
    EXPECT_THAT(run.err, Not(HasSubstr("no collection")));
    EXPECT_THAT(run.err, Not(HasSubstr("ends early")));
    const Folded stacks{read_file(folder / "live.folded")};
    EXPECT_NEAR(stacks.count("leakMegabyte;int[]") / megabyte, 32, 5);
    EXPECT_LT(stacks.count("threeMegabytes") / megabyte, 0.1);
}

TEST_P(Allocations, ThatOnlyWeakReferencesHoldAreNotLiveUnderZgcAtTheExit) {
    const Finished run = run_perf_java(
        Words{"record", "-e", "alloc", "--live", "--interval=1k", "--format=folded", "-o", "-", "--"} +
        java_command(jdk(),
                     checked_jvm_flags + Words{"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC", "Weakly"}));
    const Folded stacks{run.out};
    for (const char* site : {"Weakly.weak;byte[]", "Weakly.phantom;byte[]", "Weakly.subclassed;byte[]"}) {
        EXPECT_EQ(stacks.count(site), 0) << site;
    }
    for (const char* site : {"Weakly.soft;byte[]", "Weakly.beside;byte[]"}) {
        EXPECT_GT(stacks.count(site) / megabyte, 1) << site << run.err;
    }
}

JDK_SUITE(AllocationsOnAnOldJdk, 8);

TEST_P(AllocationsOnAnOldJdk, AreRefused) {
    const Subject jvm{jdk()};
    const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", "alloc", "-o", "-"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("JDK 11 or later"));
    EXPECT_TRUE(jvm.agent_goes_idle());
}

JDK_SUITE(IntrinsicsOfAnOldJdk, 8);

TEST_P(IntrinsicsOfAnOldJdk, AreLeftAlone) {
    const Subject jvm{jdk()};
    const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", "calls",
                                        R"(--instrument=^java\.lang\.Math\.sqrt$)", "-d", "1", "-o", "-"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("code of its own"));
}

TEST(HeapSampling, ThatAnotherProfilerHoldsIsRefusedUntilItIsGivenBack) {
    const TempFolder folder;
    Subject jvm{default_jdk()};
    jvm.listed_map();
    const std::string other = other_version_of_agent(folder);
    AgentListener listener;
    const std::string flag = listener.tool_option();
    const size_t socket = flag.find("connect=");
    ASSERT_EQ(jvm.load(flag.substr(socket, flag.find('"', socket) - socket), other), 0);
    auto holder =
        record_agent_events(listener.accept(patience).value().connection, {jvm.pid()}, {.event = "alloc"});

    const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", "alloc", "-d", "1", "-o", "-"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("Another profiler in this JVM holds heap sampling"));
    holder.reset();
    ASSERT_TRUE(jvm.agent_goes_idle());
    EXPECT_GT(jvm.record_folded({"-e", "alloc"}, "leak").count("leakMegabyte"), 0);
}

EVERY_JDK_SUITE(AgentEvents);

TEST_P(AgentEvents, TimeAWaitForAMonitor) {
    Subject jvm{jdk()};
    const double waited = jvm.record_folded({"-e", "lock"}, "lock").count("Events.passGate;Events$Gate");
    EXPECT_GE(waited, 0.9 * 500e6);
    EXPECT_LE(waited, number_after(jvm.output(), "waited "));
    RecordProperty("ratio", std::to_string(waited / number_after(jvm.output(), "waited ")));
}

TEST_P(AgentEvents, CountEveryThrowOfACommand) {
    const TempFolder folder;
    const Finished run =
        record_command(jdk(), {"-e", "exception", "-o", folder / "throws.folded"}, {}, "throw\n");
    EXPECT_EQ(run.out, "ready\nthrow done\n") << run.err;
    const Folded stacks{read_file(folder / "throws.folded")};
    EXPECT_EQ(
        count_ending(stacks, "Events.main;Events.run;Events.throwAndCatch;Events.throwOne;Events$Often"),
        2000);
    EXPECT_EQ(count_ending(stacks, "Events.throwOne;Events$Seldom"), 1000);
    EXPECT_EQ(stacks.count("Events.throwAndCatch;Events$"), 0);
}

TEST_P(AgentEvents, CountThrowsInCodeThatWasCompiledBeforeAndBesideADebugger) {
    // The debugger's own JNI calls do not pass the checks.
    Subject jvm{jdk(), Words{"-XX:-CheckJNICalls",
                             "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"} +
                           with_exceptions};
    jvm.map({"--follow"});
    jvm.run("throw");
    jvm.run("throw");
    EXPECT_EQ(count_ending(jvm.record_folded({"-e", "exception"}, "throw"), "Events.throwOne;Events$Often"),
              2000);
    EXPECT_GT(jvm.record_folded({"-e", "lock"}, "virtual").count("Events.doEverything;Events$Gate"), 0);
    if (GetParam() > 8) {
        EXPECT_GT(jvm.record_folded({"-e", "alloc", "--live"}, "leak").count("leakMegabyte"), 0);
    }
    jvm.type("exit\n");
    EXPECT_EQ(jvm.child().wait(), 7);
}

TEST(Exceptions, OfAJvmThatDidNotAskAtItsStartGetTheFlagToAdd) {
    const Subject jvm{default_jdk()};
    const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", "exception", "-o", "-"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, ContainsRegex("-agentpath:'?/.*/libperfmap.so'?=exceptions"));
}

TEST(Exceptions, InAFloodThatNobodyReadsAreDroppedAndCounted) {
    Subject jvm{default_jdk(), with_exceptions};
    const auto recorder = record_agent_events(connect_to(jvm), {jvm.pid()}, {.event = "exception"});
    jvm.run("flood");
    const Profile profile = recorder->finish();
    EXPECT_GT(profile.info.lost_samples, 0);
    EXPECT_EQ(profile.total() + profile.info.lost_samples, 1000);
    EXPECT_EQ(profile.info.cut_stacks, 1);
    EXPECT_EQ(profile.info.unnamed_frames, 0);
}

TEST(Callbacks, ThatGetNoMemoryEndTheirJobAndKeepNoThread) {
    const TempFolder folder;
    Subject jvm{
        default_jdk(),
        {"Events"},
        {"env", "NO_MEMORY=" + folder / "full", "LD_PRELOAD=" + in_build_folder("tests/libno_memory.so")}};
    Background record{
        {built("perf-java"), "record", jvm.pid_text(), "-e", "alloc", "-o", folder / "x.folded"}};
    record.wait_for_output("Recording");
    jvm.run("leak");
    write_file(folder / "full", "");
    jvm.run("alloc");

    EXPECT_EQ(record.child().wait(), 1);
    EXPECT_THAT(record.output(), HasSubstr("had no memory left"));
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("leakMegabyte"), 0);
    ASSERT_TRUE(jvm.agent_goes_idle());
    unlink((folder / "full").c_str());
    EXPECT_GT(jvm.record_folded({"-e", "alloc"}, "alloc").count("threeMegabytes"), 0);
}

JDK_SUITE(VirtualThreads, 21, 25);

TEST_P(VirtualThreads, HaveTheirOwnStacks) {
    Subject jvm{jdk(), with_exceptions};
    const auto virtual_count = [](const Folded& stacks, const std::string& end) {
        return stacks.count_if([&](const std::string& stack) {
            return contains(stack, "VirtualThread.run") && stack.ends_with(end);
        });
    };
    // This comes first, since a carrier thread keeps the interval that it started with until its next sample.
    EXPECT_NEAR(
        virtual_count(jvm.record_folded({"-e", "alloc", "--interval=1k"}, "virtual"), "doEverything;byte[]") /
            1024,
        12'800, 6'400);
    EXPECT_EQ(virtual_count(jvm.record_folded({"-e", "exception"}, "virtual"), "Events$Often"), 200);
}

TEST(PerfEvents, HaveJavaStacksOrAClearError) {
    Subject jvm{default_jdk()};
    const Folded faults = jvm.record_folded({"-e", "page-faults", "-F", "2000"}, "fault");
    EXPECT_GT(faults.count("Events.touchPages"), 0);

    const Finished run = run_perf_java({"record", jvm.pid_text(), "-e", "no-such-event", "-o", "-"});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("no event 'no-such-event'"));
}

// With PERF_JAVA_FULL_STRESS set, it runs at full length.
TEST_P(AgentEvents, StartAndStopUnderLoadWithFlatMemory) {
    const int rounds = std::getenv("PERF_JAVA_FULL_STRESS") != nullptr ? 100 : 4;
    Subject jvm{
        jdk(),
        Words{"-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"} +
            with_exceptions,
        {"env", "MALLOC_ARENA_MAX=1"}};
    jvm.run("bustle");
    const auto start_and_stop_each = [&] {
        for (size_t index = 0; index < topic_count; ++index) {
            const auto topic = static_cast<Topic>(index);
            if (topic == Topic::allocations && GetParam() == 8) {
                continue;
            }
            bool lacks_event =
                topic == Topic::allocations || topic == Topic::locks || topic == Topic::exceptions;
            AgentConnection agent{connect_to(jvm), [&](const AgentMessage& message) {
                                      lacks_event &= !std::holds_alternative<StackSample>(message);
                                  }};
            agent.send({.verb = Verb::subscribe, .topics = {topic}, .interval = 4096, .live = true});
            ASSERT_TRUE(agent.await_answer(patience));
            ASSERT_TRUE(eventually([&] {
                agent.send({.verb = Verb::sync});
                return !agent.await_answer(patience) || !lacks_event;
            }));
        }
    };
    const std::string process = "/proc/" + jvm.pid_text();
    const auto idle_kilobytes = [&] {
        EXPECT_TRUE(jvm.agent_goes_idle());
        return number_after(read_file(process + "/status"), "RssAnon:");
    };
    for (int round = 0; round < 2 + rounds / 10; ++round) {
        start_and_stop_each();
    }
    const double before = idle_kilobytes();
    const size_t descriptors = folder_entries(process + "/fd").size();
    for (int round = 0; round < rounds; ++round) {
        start_and_stop_each();
    }
    const double growth = idle_kilobytes() - before;
    RecordProperty("growth_kb", std::to_string(growth));
    EXPECT_LT(growth, 8192);
    EXPECT_TRUE(eventually([&] { return folder_entries(process + "/fd").size() <= descriptors; }));
    jvm.run("gc");
}

}  // namespace
}  // namespace perf_java::test

// `record -e calls` on tests/workloads/Counted.java, whose counts are known.

#include <fmt/core.h>

#include <csignal>
#include <map>

#include "attach/find/jvm.h"
#include "profile/spelling.h"
#include "record/recorder.h"
#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::IsSupersetOf;

constexpr const char* counted_classes = R"(^Counted\$In)";

/// By the leaf's name, without "Counted$In".
using CallsByMethod = std::map<std::string, double>;

const CallsByMethod known_calls{{"Work.outer", 20'000},      {"Work.leaf", 200'000},
                                {"Work.passesOn", 20'000},   {"Work.checked", 23'000},
                                {"Work.adder", 5000},        {"Work.lambda$adder", 5000},
                                {"Grandchild.<init>", 3000}, {"Child.<init>", 2000},
                                {"Child.hook", 1000},        {"Grandchild.compareTo", 1000},
                                {"Late.run", 2000},          {"Work.fibonacci", 21'891},
                                {"Unlinked.run", 1}};

CallsByMethod calls_by_method(const Folded& stacks) {
    CallsByMethod calls;
    for (const auto& [stack, count] : stacks.lines()) {
        const std::string leaf = stack.substr(stack.rfind("Counted$In") + 10);
        calls[leaf.starts_with("Work.lambda$adder") ? "Work.lambda$adder" : leaf] += count;
    }
    return calls;
}

double calls_ending(const Folded& stacks, const std::string& ending) {
    return stacks.count_if([&](const std::string& stack) { return stack.ends_with(ending); });
}

Words calls_of(const std::string& pattern) {
    return {"-e", "calls", "--instrument", pattern};
}

std::string output_of_job(Subject& jvm, const std::string& job) {
    const size_t before = jvm.output().size();
    jvm.run(job);
    return jvm.output().substr(before);
}

/// What `InWork.where` says, which is the same only for the same bytecode.
std::string place_in_code(Subject& jvm) {
    return output_of_job(jvm, "where");
}

std::unique_ptr<Recorder> start_counting(const Subject& jvm, const CallOptions& calls = {counted_classes}) {
    return start_recording(find_jvm(jvm.pid_text()),
                           {.event = "calls", .detail = Detail::times, .calls = calls});
}

/// Of the innermost frames only.
std::string call_path(const Profile& profile, const Sample& sample) {
    std::string text;
    for (StackId stack = sample.stack; stack != empty_stack && text.size() < 100;
         stack = profile.stacks()[stack].parent) {
        text.insert(0, ';' + spelled_name(profile, profile.frames()[profile.stacks()[stack].frame], {}));
    }
    return text;
}

/// Calls, self time, total time and latency.
std::array<double, 4> totals_ending(const Profile& profile, const std::string& ending) {
    std::array<double, 4> totals{};
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        if (call_path(profile, profile.samples()[index]).ends_with(ending)) {
            std::ranges::transform(totals, profile.values(index), totals.begin(), std::plus{});
        }
    }
    return totals;
}

EVERY_RELEASE_SUITE(CallsOnEveryJdk);

TEST_P(CallsOnEveryJdk, AreExactAndTheClassesComeBack) {
    Subject jvm{jdk(), {"Counted"}};
    const std::string original = place_in_code(jvm);
    const Folded stacks = jvm.record_folded(calls_of(counted_classes), "known");

    EXPECT_EQ(calls_by_method(stacks), known_calls);
    EXPECT_EQ(stacks.count("Counted.main;Counted.run;Counted.known;Counted$In"), stacks.total());
    EXPECT_EQ(calls_ending(stacks, "InWork.outer;Counted$InWork.leaf"), 200'000);
    EXPECT_EQ(calls_ending(stacks, "known;Counted$InGrandchild.<init>;Counted$InWork.checked"), 3000);
    EXPECT_EQ(calls_ending(stacks,
                           "known;Counted$InGrandchild.<init>;Counted$InChild.<init>;Counted$Base.<init>;"
                           "Counted$InChild.hook"),
              1000);
    // It follows a constructor that has thrown, in its arguments or in a superclass that is not instrumented.
    EXPECT_EQ(calls_ending(stacks, "known;Counted$InLate.run"), 2000);
    EXPECT_EQ(place_in_code(jvm), original);
    EXPECT_TRUE(jvm.agent_goes_idle());
}

JDK_SUITE(Calls, 8, 17, 27);

TEST_P(Calls, OfACommandAreCountedFromItsStart) {
    const Finished run =
        run_perf_java(Words{"record", "--format=folded", "-o", "-"} + calls_of(counted_classes) +
                      Words{"--"} + java_command(jdk(), {"Counted", "known"}));
    CallsByMethod expected = known_calls;
    for (const char* in_main : {"Grandchild.<init>", "Child.<init>", "Child.hook", "Work.checked"}) {
        ++expected[in_main];
    }
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(calls_by_method(Folded{run.out.substr(run.out.find("Counted.main"))}), expected);
    EXPECT_THAT(run.err, HasSubstr("Left alone, since it is native: Counted$InWork.unbound"));
}

TEST_P(Calls, AreExactBesideAnAgentThatRetransforms) {
    // Under -Xcheck:jni, the JDK's own agent library prints warnings.
    Subject jvm{jdk(),
                {"-XX:-CheckJNICalls",
                 "-javaagent:" + in_build_folder("tests/redefined.jar") + "=Counted$InWork", "Counted"}};
    const auto recorder = start_counting(jvm);
    constexpr int rounds = 10;
    for (int round = 0; round < rounds; ++round) {
        jvm.run("known");
        recorder->pump();
    }
    const Profile profile = recorder->finish();
    EXPECT_EQ(totals_ending(profile, ".leaf")[0], rounds * 200'000);
    EXPECT_EQ(totals_ending(profile, ".fibonacci")[0], rounds * 21'891);
}

TEST_P(Calls, EndWithTheClassesBackWhenTheRecorderIsKilled) {
    Subject jvm{jdk(), {"Counted"}};
    const std::string original = place_in_code(jvm);
    Background recorder{Words{built("perf-java"), "record", jvm.pid_text(), "-o", "/dev/null"} +
                        calls_of(counted_classes)};
    recorder.wait_for_output("Recording");
    EXPECT_NE(place_in_code(jvm), original);
    recorder.child().signal(SIGKILL);
    ASSERT_TRUE(jvm.agent_goes_idle());
    EXPECT_EQ(place_in_code(jvm), original);
}

TEST_P(Calls, KeepTheirCallersAfterAStackOverflow) {
    Subject jvm{jdk(), {"-Xss400k", "Counted"}};
    const auto recorder = start_counting(jvm);
    jvm.run("overflow");
    const Profile profile = recorder->finish();
    EXPECT_EQ(totals_ending(profile, "Counted.run;Counted$InWork.outer")[0], 5);
    EXPECT_THAT(profile.info.warnings, Not(Contains(HasSubstr("had not returned"))));
}

TEST_P(Calls, KeepTheNamesOfParameters) {
    Subject jvm{jdk(), {"Counted"}};
    for (int round = 0; round < 2; ++round) {
        const auto recorder = start_counting(jvm);
        EXPECT_THAT(output_of_job(jvm, "version"), HasSubstr("customerId"));
        recorder->finish();
        EXPECT_THAT(output_of_job(jvm, "version"), HasSubstr("customerId"));
    }
}

TEST_P(Calls, DoNotUndoAnotherAgentsRedefinition) {
    for (const bool is_during_recording : {true, false}) {
        Subject jvm{
            jdk(), {"-XX:-CheckJNICalls", "-javaagent:" + in_build_folder("tests/redefined.jar"), "Counted"}};
        const auto recorder = start_counting(jvm);
        jvm.run(is_during_recording ? "swap" : "version");
        recorder->finish();
        jvm.run(is_during_recording ? "version" : "swap");
        EXPECT_THAT(output_of_job(jvm, "version"), HasSubstr("version-2"));
        const Profile later = start_counting(jvm)->finish();
        EXPECT_THAT(output_of_job(jvm, "version"), HasSubstr("version-2"));
        EXPECT_EQ(contains(join(later.info.warnings, "\n"), "would undo that: Counted$InWork"),
                  jdk().version < 20);
    }
}

TEST_P(Calls, OfASynchronizedMethodHaveTheWaitForItsMonitor) {
    Subject jvm{jdk(), {"Counted"}};
    const auto recorder = start_counting(jvm, {"InWork.guarded", 50ms});
    jvm.run("stall");
    const Profile profile = recorder->finish();
    EXPECT_EQ(profile.total(), 600);
    EXPECT_EQ(std::ranges::count(profile.samples(), true, &Sample::is_slow_call), 600);
}

TEST_P(Calls, BelongToTheNameThatTheirThreadHad) {
    Subject jvm{jdk(), {"Counted"}};
    for (const std::string job : {"renamed", jdk().version >= 21 ? "virtual renamed" : "renamed"}) {
        const Folded stacks = jvm.record_folded(calls_of("InWork.leaf") + Words{"--threads"}, job);
        EXPECT_EQ(stacks.count("common"), 90'000) << job;
        EXPECT_EQ(stacks.count("rare"), 10'000) << job;
    }
}

TEST_P(Calls, NameALoopThatKeepsItsOldCode) {
    Subject jvm{jdk(), {"Counted"}};
    jvm.run("forever");
    EXPECT_THAT(start_counting(jvm, {"InWork.leaf"})->finish().info.warnings,
                Contains(HasSubstr("running all along: Counted$InWork.forever. ")));
}

TEST_P(Calls, CanBeCountedAHundredTimesUnderLoad) {
    Workload jvm{jdk(), {"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+EnableDynamicAgentLoading", "Counted"}};
    jvm.type("where\nload\n");
    jvm.wait_for_output("load done");
    const Jvm found = find_jvm(jvm.pid_text());
    for (int round = 0; round < 100; ++round) {
        const Profile profile =
            start_recording(found, {.event = "calls", .calls = {counted_classes}})->finish();
        // At most one call of each thread is under way at either end, and no probe counts twice.
        const double outers = totals_ending(profile, ".outer")[0];
        ASSERT_NEAR(totals_ending(profile, ".outer;Counted$InWork.leaf")[0], 10 * outers, 10 * 2 * 2)
            << round;
    }
    jvm.type("where\nloop\n");
    jvm.wait_for_output("loop done\n");
    EXPECT_EQ(jvm.output(), fmt::format("ready\n{0}\nwhere done\nload done\n{0}\nwhere done\nloop done\n",
                                        std::string{split(jvm.output(), "\n")[1]}));
}

JDK_SUITE(CallsOfVirtualThreads, 21, 25, 27);

TEST_P(CallsOfVirtualThreads, KeepTheirCallersAcrossSwitches) {
    Subject jvm{jdk(), {"Counted"}};
    // Some of the JDK's methods run in the midst of a switch.
    const auto recorder = start_counting(
        jvm, {R"(^Counted\$In|^java\.lang\.(Thread|VirtualThread|System\$\d)\.|\.ForkJoinPool\.)"});
    jvm.type("virtual\n");
    ASSERT_TRUE(eventually([&] { return recorder->pump() && contains(jvm.output(), "virtual done"); }));
    const Profile profile = recorder->finish();
    EXPECT_EQ(totals_ending(profile, "InWork.task")[0], 10'000);
    EXPECT_EQ(totals_ending(profile, "InWork.task;Counted$InWork.leaf")[0], 20'000);
    const auto [queries, self, total, latency] = totals_ending(profile, "InWork.task;Counted$InWork.query");
    EXPECT_EQ(queries, 10'000);
    EXPECT_GE(total, 10'000 * 0.9e6);
    for (const Sample& sample : profile.samples()) {
        if (call_path(profile, sample).ends_with("InWork.leaf")) {
            const Thread& thread = profile.threads()[sample.thread];
            ASSERT_TRUE(thread.is_virtual && profile.text(thread.name).starts_with("worker-"));
        }
    }
}

class CountedJvm : public testing::Test {
protected:
    Subject jvm{default_jdk(), {"Counted"}};
};

TEST_F(CountedJvm, HasTheTimesThatItMeasuresItself) {
    const auto recorder = start_counting(jvm, {counted_classes, 399ms});
    jvm.run("times");
    const Profile profile = recorder->finish();
    const std::string output = jvm.output();
    const auto words = split(std::string_view{output}.substr(output.find("request ")), " \n");
    const double in_requests = parse_integer<int64_t>(words.at(1)).value();
    const double in_queries = parse_integer<int64_t>(words.at(3)).value();

    const auto [requests, self, total, latency] = totals_ending(profile, ".request");
    EXPECT_EQ(requests, 40);
    EXPECT_NEAR(total, in_requests, in_requests / 10);
    EXPECT_EQ(latency, total);
    EXPECT_NEAR(totals_ending(profile, ".query")[2], in_queries, in_queries / 10);
    EXPECT_EQ(self, total - totals_ending(profile, ".query")[2]);

    std::vector<std::string> slow;
    for (const Sample& sample : profile.samples()) {
        if (sample.is_slow_call) {
            slow.push_back(thread_label(profile, sample.thread) + call_path(profile, sample));
            EXPECT_GE(sample.length, 399ms);
            EXPECT_GT(sample.time, profile.info.start);
            EXPECT_LE(sample.time + sample.length, profile.info.start + profile.info.duration);
        }
    }
    EXPECT_THAT(slow,
                IsSupersetOf({"main;Counted.main;Counted.run;Counted$InWork.request",
                              "main;Counted.main;Counted.run;Counted$InWork.request;Counted$InWork.query"}));
}

TEST_F(CountedJvm, HasARecursionsTimeOnce) {
    const auto recorder = start_counting(jvm);
    jvm.run("known");
    const Profile profile = recorder->finish();
    const auto [calls, self, total, latency] = totals_ending(profile, ".fibonacci");
    EXPECT_EQ(total, totals_ending(profile, "known;Counted$InWork.fibonacci")[3]);
    EXPECT_EQ(self, total);
    EXPECT_GT(latency, total);
}

TEST_F(CountedJvm, HasAnOpenCallInASnapshotAndInNoPeriod) {
    const auto recorder = start_counting(jvm);
    jvm.run("stuck");
    jvm.run("known");
    EXPECT_EQ(totals_ending(recorder->snapshot(), ".stuck")[0], 1);
    const Profile first = recorder->take();
    EXPECT_EQ(totals_ending(first, ".stuck")[0], 0);
    jvm.run("known");
    const Profile second = recorder->finish();
    EXPECT_EQ(totals_ending(second, ".stuck")[0], 1);
    EXPECT_THAT(call_path(second, second.samples().back()),
                testing::ContainsRegex("Counted.lambda.run.[0-9]+;Counted.InWork.stuck"));
    EXPECT_GT(totals_ending(second, ".stuck")[2], totals_ending(second, ".outer")[2]);
    EXPECT_THAT(second.info.warnings, Contains(HasSubstr("had not returned")));
    for (const Profile* period : {&first, &second}) {
        EXPECT_EQ(totals_ending(*period, "known;Counted$InWork.outer;Counted$InWork.leaf")[0], 200'000);
    }
}

TEST_F(CountedJvm, HasAFloodSharedOutAmongItsCallers) {
    const Folded stacks = jvm.record_folded(calls_of(R"(InWork\.leaf$)") + Words{"--threads"}, "flood");
    EXPECT_EQ(stacks.total(), 8'000'000);
    EXPECT_EQ(stacks.count("worker-2;"), 2'000'000);
    EXPECT_EQ(stacks.count("Counted.often;") + stacks.count("Counted.seldom;"), 8'000'000);
    EXPECT_GT(stacks.count("Counted.often;"), stacks.count("Counted.seldom;"));
}

TEST_F(CountedJvm, LeavesAloneAndNamesAClassWhoseLoaderHidesTheProbes) {
    const auto recorder = start_counting(jvm);
    jvm.run("sandbox");
    EXPECT_THAT(recorder->finish().info.warnings,
                Contains("Left alone, since its class loader hides java.lang from it: Counted$InSandbox"));
}

TEST_F(CountedJvm, RefusesAPatternWithItsCount) {
    const std::string original = place_in_code(jvm);
    const auto refusal = [&](const std::string& pattern) {
        const Finished run =
            run_perf_java(Words{"record", jvm.pid_text(), "-d", "1", "-o", "/dev/null"} + calls_of(pattern));
        EXPECT_EQ(run.status, 1) << pattern;
        return run.err;
    };
    EXPECT_THAT(refusal("NoSuchClass"), HasSubstr("matches 0 methods"));
    EXPECT_THAT(refusal(".*"), testing::ContainsRegex("matches [0-9]+,[0-9]+ methods"));
    EXPECT_THAT(refusal("unbound"), HasSubstr("Counted$InWork.unbound is left alone, since it is native"));
    EXPECT_THAT(refusal(R"(^java\.lang\.Math\.sqrt$)"), HasSubstr("code of its own"));
    EXPECT_THAT(refusal("fibonacci"), HasSubstr("No instrumented method"));
    EXPECT_EQ(place_in_code(jvm), original);

    const auto first = start_counting(jvm);
    EXPECT_THAT(refusal("leaf"), HasSubstr("Another recording"));
    jvm.run("known");
    EXPECT_EQ(totals_ending(first->finish(), ".leaf")[0], 200'000);
}

TEST(CallFlags, AreCheckedBeforeAnyJvmIsTouched) {
    for (const auto& [flags, cause] : std::vector<std::pair<Words, std::string>>{
             {{"-e", "calls"}, "which methods"},
             {{"--instrument", "a"}, "Add -e calls"},
             {calls_of("a("), "not a regular expression"},
             {calls_of(R"(\pL)"), "a backslash"},
             {calls_of("a") + Words{"--slower-than", "soon"}, "--slower-than cannot take"}}) {
        const Finished run = run_perf_java(Words{"record", "1"} + flags);
        EXPECT_EQ(run.status, 2) << cause;
        EXPECT_THAT(run.err, HasSubstr(cause));
    }
}

}  // namespace
}  // namespace perf_java::test

// Without PERF_JAVA_FULL_STRESS a round speaks to the agent directly, which is much quicker than a command.

#include "attach/load/agent_connection.h"
#include "os/folder_entries.h"
#include "record/samplers/timer/timed_jvm.h"
#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

void take_one_event(const Subject& jvm, Topic topic) {
    bool has_sample = false;
    AgentConnection agent{connect_to(jvm), [&](const AgentMessage& message) {
                              has_sample |= std::holds_alternative<StackSample>(message);
                          }};
    agent.send({.verb = Verb::subscribe, .topics = {topic}, .interval = 4096, .live = true});
    ASSERT_TRUE(agent.await_answer(patience));
    ASSERT_TRUE(eventually([&] {
        agent.send({.verb = Verb::sync});
        return !agent.await_answer(patience) || has_sample;
    }));
    ASSERT_TRUE(has_sample);
}

/// The agent does the same for `cpu` and for `wall`.
void take_one_snapshot(const Subject& jvm) {
    SnapshotInbox inbox;
    TimedJvm timed{find_jvm(jvm.pid_text()), connect_to(jvm), std::chrono::microseconds{200}, inbox};
    timed.hurry(true);
    timed.await_start();
    ASSERT_TRUE(eventually([&] { return !inbox.take(SnapshotInbox::round_time).snapshots.empty(); }));
}

void start_and_stop(const Subject& jvm, const std::string& event) {
    const bool is_timed = event == "cpu" || event == "wall";
    if (std::getenv("PERF_JAVA_FULL_STRESS") != nullptr) {
        output_of(Words{built("perf-java"), "record", jvm.pid_text(), "-e", event, "-d", "0.3",
                        "--format=folded", "-o", "-"} +
                  (is_timed ? Words{"--sampler=timer", "-F", "999"} : Words{}) +
                  (event == "alloc" ? Words{"--interval=1k"} : Words{}));
    } else if (is_timed) {
        take_one_snapshot(jvm);
    } else {
        take_one_event(jvm, event == "lock" ? Topic::locks : Topic::allocations);
    }
}

void expect_flat_memory(const Jdk& jdk, const std::string& event) {
    // A heap that is touched at the start, and no C2, leave only leaks to grow.
    Subject jvm{
        jdk,
        {"-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "Locks"},
        {"env", "MALLOC_ARENA_MAX=1"}};
    jvm.run(jdk.version >= 21 ? "bustle virtual" : "bustle");
    const std::string process = "/proc/" + jvm.pid_text();
    const auto kilobytes_after = [&](int rounds) {
        for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
            start_and_stop(jvm, event);
        }
        EXPECT_TRUE(jvm.agent_goes_idle());
        const std::string status = read_file(process + "/status");
        return std::stoi(status.substr(status.find("RssAnon:") + 8));
    };
    const int before = kilobytes_after(10);
    const size_t descriptors = folder_entries(process + "/fd").size();
    const int growth = kilobytes_after(100) - before;
    testing::Test::RecordProperty("growth_kb", growth);
    EXPECT_LT(growth, 2048);
    EXPECT_TRUE(eventually([&] { return folder_entries(process + "/fd").size() <= descriptors; }));
    jvm.run("wake");
}

JDK_SUITE(AHundredRecordings, 8, 25);

TEST_P(AHundredRecordings, OfLocksLeaveTheMemoryFlat) {
    expect_flat_memory(jdk(), "lock");
}

TEST(AHundredRecordingsOfAllocations, LeaveTheMemoryFlat) {
    expect_flat_memory(default_jdk(), "alloc");
}

TEST(AHundredRecordingsWithTimers, LeaveTheMemoryFlat) {
    expect_flat_memory(default_jdk(), "cpu");
    if (std::getenv("PERF_JAVA_FULL_STRESS") != nullptr) {
        expect_flat_memory(default_jdk(), "wall");
    }
}

}  // namespace
}  // namespace perf_java::test

#include <gmock/gmock.h>

#include <random>

#include "agent/events/wait_thinning.h"
#include "protocol/lock_names.h"
#include "record/samplers/agent/agent_profile.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using agent::WaitThinning;
using testing::ElementsAre;

TEST(LockNames, AreThoseOfTheClassesThatProgramsUse) {
    EXPECT_EQ(lock_of_synchronizer("Ljava/util/concurrent/locks/ReentrantLock$NonfairSync;"),
              "Ljava/util/concurrent/locks/ReentrantLock;");
    EXPECT_EQ(lock_of_synchronizer("Lex/Outer$Mutex$Sync;"), "Lex/Outer$Mutex;");
    EXPECT_EQ(lock_of_synchronizer("Lex/Outer$Mutex;"), "Lex/Outer$Mutex;");
    EXPECT_EQ(lock_of_synchronizer("Lex/Sync;"), "Lex/Sync;");
    EXPECT_EQ(lock_of_synchronizer("Ljava/util/concurrent/CountDownLatch$Sync;"), std::nullopt);
    EXPECT_EQ(lock_of_synchronizer("Lex/AbstractFuture$Sync;"), std::nullopt);
}

/// Waits of one kind, as the program has them and as the kept ones tell.
struct WaitTally {
    double count = 0;
    double time = 0;
    double told_count = 0;
    double told_time = 0;
    int stacks = 0;

    void offer(WaitThinning& thinning, std::chrono::nanoseconds now, std::chrono::nanoseconds length,
               uint64_t turn) {
        ++count;
        time += length.count();
        if (const uint32_t weight = thinning.weight_of(length); WaitThinning::is_kept(weight, turn)) {
            thinning.note_stack(now, weight);
            thinning.note_length(length, weight);
            ++stacks;
            told_count += weight;
            told_time += static_cast<double>(length.count()) * weight;
        }
    }
};

TEST(WaitThinning, KeepsEveryWaitAtAModestRate) {
    WaitThinning thinning;
    WaitTally tally;
    for (int turn = 0; turn < 5000; ++turn) {
        tally.offer(thinning, turn * 1100us, 1us + turn % 7 * 1ms, turn);
    }
    EXPECT_EQ(tally.stacks, 5000);
}

TEST(WaitThinning, BoundsAFloodKeepsItsTotalsAndMissesNoLongWait) {
    WaitThinning thinning;
    std::minstd_rand random;
    WaitTally brief;
    WaitTally varied;
    WaitTally slow;
    // A million waits a second, for five seconds, of two kinds in turn.
    for (int turn = 0; turn < 5'000'000; ++turn) {
        const auto now = turn * 1us;
        if (turn % 100'000 == 1) {
            slow.offer(thinning, now, 500ms, turn);
        } else if (turn % 2 == 0) {
            brief.offer(thinning, now, 2us, turn);
        } else {
            varied.offer(thinning, now, random() % 200 * 1us, turn);
        }
    }
    EXPECT_LT(brief.stacks + varied.stacks, 7500);
    EXPECT_EQ(slow.stacks, 50);
    for (const WaitTally& tally : {brief, varied, slow}) {
        EXPECT_NEAR(tally.told_time / tally.time, 1, 0.05);
        EXPECT_NEAR(tally.told_count / tally.count, 1, 0.05);
    }

    EXPECT_TRUE(thinning.is_flood());
    thinning.note_time(6s);
    thinning.note_time(7s);
    EXPECT_FALSE(thinning.is_flood());
}

StackSample wait_at(std::chrono::nanoseconds time, uint64_t id) {
    return {.time = time, .id = id, .tid = 7, .class_signature = "LGate;"};
}

StackSample resumed_at(std::chrono::nanoseconds time, uint64_t id) {
    StackSample sample = wait_at(time, id);
    sample.resumes_wait = true;
    return sample;
}

/// Of a recording that began at 1 s.
Profile waits_of(const std::vector<AgentMessage>& messages) {
    AgentProfile waits{42, {.event = "lock", .detail = Detail::times}, 1s};
    for (const AgentMessage& message : messages) {
        const std::string bytes = encode_message(message);
        std::string_view rest = bytes;
        waits.handle(decode_message(take_record(rest).value()));
    }
    return waits.take();
}

TEST(AgentWaits, JoinTheParksOfOneWaitIntoOneInterval) {
    const Profile profile = waits_of({wait_at(2s, 1), Release{3s, 1}, Tick{3s}, resumed_at(3s, 2),
                                      Release{5s, 2}, wait_at(5s, 3), Release{6s, 3}});
    ASSERT_EQ(profile.samples().size(), 2);
    EXPECT_EQ(profile.samples()[0].time, 2s);
    EXPECT_EQ(profile.samples()[0].length, 3s);
    EXPECT_THAT(profile.values(0), ElementsAre(3'000'000'000, 1));
    EXPECT_THAT(profile.values(1), ElementsAre(1'000'000'000, 1));
}

TEST(AgentWaits, CountNoContentionForAPartWhoseBeginningWasPassedOver) {
    EXPECT_THAT(waits_of({resumed_at(3s, 2), Release{5s, 2}}).values(0), ElementsAre(2'000'000'000, 0));
}

TEST(AgentWaits, WeighAThinnedWaitAndKeepItsOwnLength) {
    StackSample thinned = wait_at(2s, 1);
    thinned.weight = 30;
    const Profile profile = waits_of({thinned, Release{2s + 1ms, 1}});
    EXPECT_EQ(profile.samples()[0].length, 1ms);
    EXPECT_THAT(profile.values(0), ElementsAre(30'000'000, 30));
}

TEST(AgentWaits, CountFromTheRecordingsStartAndNotAtAllWithoutALength) {
    const Profile profile = waits_of({wait_at(500ms, 1), Release{2s, 1}, wait_at(3s, 2), Release{3s, 2}});
    EXPECT_EQ(profile.total(0), 1'000'000'000);
    EXPECT_EQ(profile.total(1), 1);
}

TEST(AgentWaits, LeaveOutThreadsThatWaitForWork) {
    EXPECT_TRUE(waits_for_work({"Lorg/apache/tomcat/util/threads/ThreadPoolExecutor;", "getTask"}));
    EXPECT_TRUE(waits_for_work({"Lorg/eclipse/jetty/util/thread/QueuedThreadPool$Runner;", "idleJobPoll"}));
    EXPECT_TRUE(waits_for_work(
        {"Ljava/util/concurrent/locks/AbstractQueuedSynchronizer$ConditionObject;", "awaitNanos"}));
    EXPECT_FALSE(waits_for_work({"Ljava/util/concurrent/ThreadPoolExecutor;", "runWorker"}));
    EXPECT_FALSE(waits_for_work({"Lex/Planner;", "getTask"}));
}

TEST(AgentWaits, SayInEveryPeriodWhatTheJvmDoesNotShow) {
    AgentProfile waits{42, {.event = "lock"}, 0s};
    waits.handle(Dropped{.topic = Topic::locks, .warning = "Only monitors count."});
    EXPECT_THAT(waits.take().info.warnings, ElementsAre("Only monitors count."));
    EXPECT_THAT(waits.take().info.warnings, ElementsAre("Only monitors count."));
}

TEST(AgentThreads, HaveJavasIdIfVirtualAndAreGroupedOnceTooMany) {
    AgentProfile throws{42, {.event = "exception"}, 0s};
    for (int id = 1; id <= 100'100; ++id) {
        throws.handle(
            StackSample{.tid = 7, .thread_name = "request-" + std::to_string(id), .virtual_id = id});
    }
    Profile profile = throws.take();
    const Thread& first = profile.threads()[profile.samples().front().thread];
    EXPECT_EQ(first, (Thread{42, 1, profile.intern("request-1"), true}));
    const Thread& last = profile.threads()[profile.samples().back().thread];
    EXPECT_EQ(last, (Thread{42, -1, profile.intern("request-*"), true}));
}

}  // namespace
}  // namespace perf_java::test

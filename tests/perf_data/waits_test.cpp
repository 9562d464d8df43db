#include <gmock/gmock.h>

#include "formats/pprof/write.h"
#include "formats/read_profiles.h"
#include "os/child.h"
#include "os/fd.h"
#include "profile/filter.h"
#include "stacks/wait_ledger.h"
#include "tests/perf_data/reading.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// A recording of switches, in which the event 0 samples the CPU and the event 1 samples switches.
class PerfWaits : public testing::Test {
protected:
    static constexpr uint16_t blocks = PERF_RECORD_MISC_SWITCH_OUT;
    static constexpr uint16_t is_preempted = blocks | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

    /// `address` is 0 for a switch that was not sampled.
    void wait(uint64_t length, uint64_t address, uint16_t how = blocks) {
        if (address != 0) {
            recording_.sample({.time = now_, .user = {address}, .event = 1});
        }
        recording_.switch_thread(now_, pid_, how).switch_thread(now_ + length, pid_, 0);
        now_ += length;
    }
    void run(uint64_t length, uint64_t address) {
        recording_.sample({.time = now_ += length, .user = {address}, .period = length});
    }
    Stacks weighed(const std::string& event) const {
        return stacks_of(read_back(recording_, {.event = event}));
    }

    const pid_t pid_ = unused_pid();
    const FileInTmp map_{".map", jit_map};
    uint64_t now_ = second;
    Recording recording_ =
        jvm_recording({{.fields = usual_fields | PERF_SAMPLE_ID, .has_switches = true},
                       {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, usual_fields | PERF_SAMPLE_ID}});
};

TEST_F(PerfWaits, OffCpuIsTheTimeBlockedAndWallAddsTheRest) {
    wait(300, in_total);
    run(50, in_main);
    wait(20, 0, is_preempted);
    wait(2 * second, in_price);
    EXPECT_EQ(weighed("offcpu"), (Stacks{{"Cart.total", 300}, {"Item.price", 2 * second}}));
    EXPECT_EQ(weighed("wall"), (Stacks{{"Cart.total", 300}, {"Item.price", 2 * second}, {"Shop.main", 70}}));
}

TEST_F(PerfWaits, AWaitThatWasNotSampledTakesTheStackOfOneOfItsLength) {
    wait(10'000, 0);
    wait(100 * millisecond, in_price);
    wait(10'000, in_total);
    wait(100 * millisecond, 0);
    wait(10'000, 0);
    EXPECT_EQ(weighed("offcpu"), (Stacks{{"Cart.total", 30'000}, {"Item.price", 200 * millisecond}}));
}

TEST_F(PerfWaits, ALongSleepAmongShortWaitsIsNotGivenToThem) {
    wait(10'000, in_total);
    wait(second, 0);
    const Profile profile = read_back(recording_, {.event = "offcpu"});
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Cart.total", 10'000}, {"[no stack sampled]", second}}));
    EXPECT_THAT(profile.info.warnings, Contains(HasSubstr("1.00 s of waiting have no stack")));
}

TEST_F(PerfWaits, AWaitThatIsOpenAtTheEndCountsUntilThen) {
    recording_.sample({.time = now_, .user = {in_total}, .tid = pid_ + 1, .event = 1});
    recording_.switch_thread(now_, pid_ + 1, blocks);
    wait(500, in_main);
    EXPECT_EQ(weighed("offcpu"), (Stacks{{"Cart.total", 500}, {"Shop.main", 500}}));
}

TEST_F(PerfWaits, AThreadThatNeverWakesCountsOnlyForWall) {
    recording_.name(0, pid_, pid_ + 1, "idle");
    wait(500, in_main);
    EXPECT_EQ(weighed("offcpu"), (Stacks{{"Shop.main", 500}}));
    EXPECT_EQ(weighed("wall"), (Stacks{{"Shop.main", 500}, {"[no stack sampled]", 500}}));
}

TEST_F(PerfWaits, AThreadThatHasExitedIsNotWaiting) {
    recording_.exit(now_, pid_, pid_).switch_thread(now_ + 1, pid_, blocks).lost(now_ + second, 0);
    EXPECT_EQ(weighed("wall"), Stacks{});
}

TEST_F(PerfWaits, LostRecordsAreSaidToSpoilTheLengths) {
    wait(500, in_main);
    EXPECT_THAT(read_back(recording_.lost(now_, 3), {.event = "offcpu"}).info.warnings,
                Contains(HasSubstr("some waits are missing or have the wrong length")));
}

TEST_F(PerfWaits, ARecordingWithoutSwitchesIsRefusedWithTheFlagsThatItLacks) {
    EXPECT_THAT(refusal_of(jvm_recording().sample({10, {in_main}}).file_layout(), {.event = "offcpu"}),
                HasSubstr("--switch-events -e context-switches"));
}

TEST_F(PerfWaits, TheSpansOfALiveStreamAddUpToTheWait) {
    wait(10 * second, in_total);
    PerfStream stream{{.event = "offcpu", .is_live = true}};
    stream.feed(recording_.pipe_layout());
    stream.drain(std::chrono::seconds{4});
    EXPECT_EQ(stacks_of(stream.take()), (Stacks{{"[truncated];Cart.total", 3 * second}}));
    stream.finish();
    EXPECT_EQ(stacks_of(stream.take()), (Stacks{{"[truncated];Cart.total", 7 * second}}));
}

TEST_F(PerfWaits, AKeptRecordingHasTheLengthsThoughItsEventHadNoPeriods) {
    const uint64_t fields = (usual_fields & ~uint64_t{PERF_SAMPLE_PERIOD}) | PERF_SAMPLE_ID | PERF_SAMPLE_RAW;
    recording_ = jvm_recording({{.fields = fields, .has_switches = true},
                                {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, fields}});
    wait(12'345, in_total);
    const TempFolder folder;
    read_back(recording_, {.event = "offcpu", .data_path = folder / "x.data"});
    const Profile kept = read_as_file(read_file(folder / "x.data"), {.input_name = folder / "x.data"});
    EXPECT_EQ(stacks_of(kept), (Stacks{{"Cart.total", 12'345}}));
    EXPECT_EQ(kept.metrics(), (std::vector<Metric>{{"offcpu", "nanoseconds"}}));
}

TEST(WaitLedger, ALookNamesAWaitThatIsOverBeforeItsRecordsCome) {
    std::map<StackId, uint64_t> credited;
    WaitLedger ledger{false, [&](pid_t, pid_t, const NamedStack* stack, Stretch stretch) {
                          credited[stack != nullptr ? stack->id : empty_stack] += stretch.weight;
                      }};
    const auto wait = [&](uint64_t from, uint64_t to) {
        ledger.note_switch({1, 1, true}, from * millisecond);
        ledger.note_switch({1, 1, false}, to * millisecond);
    };
    const auto look = [&](uint64_t from, uint64_t to, StackId stack) {
        ledger.look_at_threads(200 * millisecond, from * millisecond, [&](pid_t, pid_t) {
            return WaitLedger::Glimpse{from * millisecond, to * millisecond, {stack}};
        });
    };
    ledger.note_switch_sample(1, 1, {5});
    wait(100, 200);
    look(310, 311, 6);
    // It may have seen either of two waits.
    look(390, 460, 7);
    look(500, 501, 8);
    wait(300, 400);
    wait(450, 550);
    ledger.settle(second, true);
    EXPECT_EQ(credited, (std::map<StackId, uint64_t>{
                            {5, 100 * millisecond}, {6, 100 * millisecond}, {8, 100 * millisecond}}));
}

TEST(WaitLedger, AWaitThatIsStillOpenDoesNotNameShorterOnes) {
    std::map<StackId, uint64_t> credited;
    WaitLedger ledger{false, [&](pid_t, pid_t, const NamedStack* stack, Stretch stretch) {
                          credited[stack != nullptr ? stack->id : empty_stack] += stretch.weight;
                      }};
    const auto change = [&](uint64_t time, bool is_out) {
        ledger.note_switch({1, 1, is_out}, time * millisecond);
    };
    change(100, true);
    change(250, false);
    ledger.note_switch_sample(1, 1, {5});
    change(300, true);
    ledger.settle(450 * millisecond, false);
    change(700, false);
    ledger.note_switch_sample(1, 1, {6});
    change(800, true);
    change(950, false);
    ledger.settle(second, true);
    EXPECT_EQ(credited, (std::map<StackId, uint64_t>{{5, 400 * millisecond}, {6, 300 * millisecond}}));
}

TEST_F(PerfWaits, KeepTheirLengthsInPprof) {
    wait(second + 1, in_total);
    const std::string stored =
        pprof_bytes(read_back(recording_, {.event = "offcpu", .detail = Detail::times}));
    Input input{memory_file(stored), "x.pb.gz"};
    const Profile profile = read_profile(input, {.detail = Detail::times});

    ASSERT_EQ(profile.samples().size(), 1);
    EXPECT_EQ(
        filtered(profile, {.from = std::chrono::milliseconds{130}, .to = std::chrono::milliseconds{180}})
            ->total(),
        50 * millisecond);
}

TEST_F(PerfWaits, OneAsLongAsTheClockIsKeptByARangeThatHoldsIt) {
    run(1000, in_main);
    recording_.sample({.time = now_, .user = {in_total}, .period = INT64_MAX});
    const Profile profile = read_back(recording_, {.event = "wall", .detail = Detail::times});

    EXPECT_EQ(filtered(profile, {.to = std::chrono::seconds{1}})->total(), profile.total());
}

TEST_F(PerfWaits, ARangeOfTimeHasItsShareOfALongWait) {
    wait(10 * second, in_total);
    const Profile profile = read_back(recording_, {.event = "offcpu", .detail = Detail::times});
    const uint64_t in_the_last_two_seconds = filtered(profile, {.from = std::chrono::seconds{8}})->total();
    EXPECT_EQ(profile.total(), 10 * second);
    EXPECT_EQ(in_the_last_two_seconds, 2 * second);
}

}  // namespace
}  // namespace perf_java::test

#include "os/error.h"
#include "profile/clock_time.h"
#include "profile/single_waits.h"
#include "profile/time_range.h"
#include "profile/tracks.h"
#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

using std::chrono::nanoseconds;

TEST(TimeRange, GivesAThreadNoMoreTimeThanItHas) {
    Profile wall = empty_track("wall");
    add_wait(wall, "Shop.a", 0ms, 120ms);
    add_wait(wall, "Shop.b", 121ms, 500ms);
    add_wait(wall, "Shop.run", 111ms, 10ms, 1, RunState::running);
    add_wait(wall, "Shop.run", 111ms, 10ms, 2, RunState::running);
    const Profile part = within(wall, {100ms, 150ms});
    std::vector<nanoseconds> weights;
    for (size_t index = 0; index < part.samples().size(); ++index) {
        weights.emplace_back(part.weight(index));
    }
    EXPECT_THAT(weights, testing::ElementsAre(20ms, 29ms, 1ms, 10ms));
}

TEST(TimeRange, CountsAWaitWhereItBegins) {
    Profile lock = empty_track("lock");
    add_wait(lock, "Shop.a", 1s, 2s);
    EXPECT_THAT(within(lock, {0s, 2s}).values(0), testing::ElementsAre(1'000'000'000, 1));
    EXPECT_THAT(within(lock, {2s, 9s}).values(0), testing::ElementsAre(1'000'000'000, 0));
}

TEST(SingleWaits, JoinPiecesThatTouchAndLeaveOutSums) {
    Profile wall = empty_track("wall");
    const char* stack = "Shop.a;Shop.b;java.lang.Thread.sleep";
    add_wait(wall, stack, 1s, 1s);
    add_wait(wall, stack, 0s, 1s);
    add_wait(wall, stack, 2s + 1ns, 1s);
    wall.add({stack_of(wall, stack), thread_of(wall, 1), 104s, 5s, RunState::waiting}, 4'000'000'000);
    std::vector<nanoseconds> lengths;
    for (const SingleWait& wait : single_waits(wall)) {
        lengths.push_back(wait.sample.length);
    }
    EXPECT_THAT(lengths, testing::ElementsAre(2s, 1s));
}

TEST(ClockTimes, AreReadAsLogsWriteThem) {
    const ProfileInfo info = empty_track("cpu").info;
    const std::pair<const char*, nanoseconds> cases[] = {
        {"22:13:22Z", 2s},
        {" 22:13:22.25 UTC ", 2250ms},
        {"22:14Z", 40s},
        {"2023-11-14 22:13:22,250Z", 2250ms},
        {"2023-11-14T23:13:21.000000001+01:00", 1s + 1ns},
        {"2023/11/14 17:13:21 -05", 1s},
        {"14-Nov-2023 22:13:19.500 GMT", -500ms},
        {"[15/Nov/2023:03:43:23 +0530]", 3s},
        {"7:13:23+09:00", 3s},
    };
    for (const auto& [text, offset] : cases) {
        const std::optional<ClockTime> time = parse_clock_time(text);
        ASSERT_TRUE(time) << text;
        EXPECT_EQ(offset_of(*time, info), offset) << text;
    }
    for (const char* text :
         {"2.5", "24:00", "12:60", "2023-02-30 12:00", "11/14/2023 12:00", "12:00 PM", "12:00 CET", ""}) {
        EXPECT_FALSE(parse_clock_time(text)) << text;
    }
    EXPECT_THROW(offset_of({}, ProfileInfo{}), Error);
}

TEST(ClockTimes, ABareOneMayLieAfterMidnight) {
    ProfileInfo info = empty_track("cpu").info;
    info.duration = 3h;
    EXPECT_EQ(offset_of(*parse_clock_time("00:13:20Z"), info), 2h);
}

TEST(ClockTimes, OfMergedInputsAreRightOrUnknown) {
    const auto merged_with_one_after = [](nanoseconds delay, Placing placing) {
        std::vector<NamedTracks> inputs{{"a", incident()}, {"b", incident()}};
        for (Profile& track : inputs[1].tracks) {
            track.info.host = "other";
            track.info.start_since_epoch += delay;
        }
        return merged_tracks(std::move(inputs), placing).front().info;
    };
    EXPECT_EQ(merged_with_one_after(10s, Placing::in_a_row).start_since_epoch, 1'700'000'000s);
    EXPECT_EQ(merged_with_one_after(60s, Placing::in_a_row).start_since_epoch, 0s);
    EXPECT_EQ(merged_with_one_after(60s, Placing::by_date).duration, 70s);
    EXPECT_EQ(merged_with_one_after(-60s, Placing::by_date).start_since_epoch, 1'700'000'000s - 60s);
}

}  // namespace
}  // namespace perf_java::test

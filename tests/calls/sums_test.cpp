#include "cli/top/top_view.h"
#include "formats/pprof/write.h"
#include "formats/read_profiles.h"
#include "profile/calls.h"
#include "profile/time_range.h"
#include "tests/calls/shop_calls.h"
#include "tests/exports/sample_profile.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;

TEST(Latencies, GiveTheMeanOfTheClassThatHoldsAPercentile) {
    Latencies latencies;
    latencies.add(1, 9000, 9000);
    latencies.add(49, 49 * 1000, 1010);
    latencies.add(1, 1000, 1000);
    latencies.add(49, 49 * 2000, 2000);
    EXPECT_EQ(latencies.percentile(50), 1000);
    EXPECT_EQ(latencies.percentile(51), 2000);
    EXPECT_EQ(latencies.percentile(99), 2000);
    EXPECT_EQ(latencies.percentile(100), 9000);
    EXPECT_EQ(latencies.mean(), 1570);
    EXPECT_EQ(latencies.longest(), 9000);
    EXPECT_EQ(Latencies{}.percentile(50), 0);
}

TEST(CallsInARange, AddUpOverAdjoiningRanges) {
    Profile calls = shop_calls()[1];
    // Time without a call, and calls of one instant.
    calls.add({stack_of(calls, "Shop.run"), 0, 100s, 1s}, std::array<uint64_t, 4>{0, 1'000'003, 0, 0});
    calls.add({.stack = stack_of(calls, "Shop.now"), .time = 100s + 333ms, .latency = 7ns},
              std::array<uint64_t, 4>{3, 20, 20, 20});
    std::array<uint64_t, 4> sums{};
    for (std::chrono::nanoseconds from{}; from < 10s; from += 111ms) {
        const Profile part = within(calls, {from, from + 111ms});
        for (size_t metric = 0; metric < sums.size(); ++metric) {
            sums[metric] += part.total(metric);
        }
    }
    EXPECT_THAT(sums, ElementsAre(calls.total(0), calls.total(1), calls.total(2), calls.total(3)));
}

TEST(CallsInARange, KeepTheirMean) {
    const std::vector<MethodCalls> methods = method_calls(within(shop_calls()[1], {1s, 1500ms}));
    ASSERT_EQ(methods.size(), 1);
    EXPECT_EQ(methods[0].calls, 4);
    EXPECT_EQ(methods[0].latencies.mean(), 10'000'000);
}

TEST(CallsInARange, AreItsShareEvenIfEachSampleHasOne) {
    Profile calls = empty_track("calls");
    for (int index = 0; index < 997; ++index) {
        add_calls(calls, {.stack = "Shop.get", .length = 1ms + 1ns * index});
    }
    EXPECT_NEAR(within(calls, {0s, 250ms}).total(), 250, 1);
}

TEST(CallsInARange, IncludeASlowOneWholeIfItEndsThere) {
    const Profile calls = shop_calls()[1];
    EXPECT_THAT(slow_calls(within(calls, {3s, 3499ms})), testing::IsEmpty());
    EXPECT_THAT(slow_calls(within(calls, {3500ms, 4s})), testing::IsEmpty());
    const std::vector<Sample> slow = slow_calls(within(calls, {3499ms, 3500ms}));
    ASSERT_EQ(slow.size(), 2);
    EXPECT_EQ(slow[0].time, 103s);
    EXPECT_EQ(slow[0].length, 500ms);
}

std::vector<std::string> spelled_calls(const Profile& track) {
    std::vector<std::string> lines = spelled_samples(track);
    for (size_t index = 0; index < lines.size(); ++index) {
        const Sample& sample = track.samples()[index];
        lines[index] +=
            fmt::format(" {} {} {} {}", sample.length.count(), sample.latency.count(), sample.is_slow_call,
                        track.text(track.frames()[track.stacks()[sample.stack].frame].descriptor));
    }
    return lines;
}

Profile calls_in(std::string_view bytes, Detail detail) {
    Input input{memory_file(bytes), "x.pb.gz"};
    return read_profile(input, {.detail = detail, .event = "calls"});
}

Profile totals_of(const Profile& track) {
    Profile sums = track.emptied(track.metrics(), Detail::totals);
    for (size_t index = 0; index < track.samples().size(); ++index) {
        sums.add(track.samples()[index], track.values(index));
    }
    return sums;
}

TEST(CallsInPprof, ComeBackAloneBesideAnotherEventAndFromTheStoredSample) {
    const Profile calls = shop_calls()[1];
    for (const std::string& bytes : {pprof_bytes(calls), pprof_bytes(shop_calls()),
                                     read_file(in_checkout("tests/calls/samples/calls.pb.gz"))}) {
        EXPECT_EQ(spelled_calls(calls_in(bytes, Detail::times)), spelled_calls(calls));
        EXPECT_EQ(spelled_calls(calls_in(bytes, Detail::totals)), spelled_calls(totals_of(calls)));
    }
    EXPECT_EQ(spelled_calls(calls_in(pprof_bytes(totals_of(calls)), Detail::times)),
              spelled_calls(totals_of(calls)));
}

TEST(CallsInPprof, KeepTheirLatenciesAndSlowOnesInAFileTooLargeForTimes) {
    std::vector<Profile> tracks = shop_calls();
    StackId deep = empty_stack;
    const FrameId frame = tracks[0].intern_frame("f", FrameKind::compiled);
    for (int depth = 0; depth < 100'000; ++depth) {
        deep = tracks[0].push(deep, frame);
    }
    for (int count = 0; count < 11'000; ++count) {
        tracks[0].add({deep}, 1);
    }
    const Profile read = calls_in(pprof_bytes(tracks), Detail::times);
    EXPECT_EQ(read.detail(), Detail::totals);
    EXPECT_EQ(spelled_calls(read), spelled_calls(totals_of(tracks[1])));
}

TEST(CallsInTop, AreEachMethodsOwn) {
    TopView view{{}};
    view.add(shop_calls()[1], 10s);
    EXPECT_EQ(view.snapshot(0), R"(
8,107 calls in the last 10.0 s, 0 lost, 0 cut, by calls
 share     calls  self time  method
 86.3%     7,000          -  Item.id
 12.4%     1,005    65.0 ms  Cart.add
  1.2%       100     235 ms  Shop.get
  0.0%         2     600 ms  Tax.rate
)");
}

}  // namespace
}  // namespace perf_java::test

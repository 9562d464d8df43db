#include "formats/pprof/write.h"
#include "tests/calls/shop_calls.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

std::string calls_report(const Words& flags, const std::string& input = pprof_bytes(shop_calls())) {
    const Finished finished = run_perf_java(Words{"report"} + flags, input, {.environment = {"TZ=CET-1"}});
    EXPECT_EQ(finished.err, "");
    return finished.out;
}

constexpr const char* table_of_methods = R"(Methods by calls
calls    total     self     mean      p50      p99  longest  method
7,000        -        -        -        -        -        -  Item.id
1,000  50.0 ms  50.0 ms  50.0 us  50.0 us  50.0 us  50.0 us  Cart.add(I)V
  100   680 ms   235 ms  6.80 ms  1.00 ms  10.0 ms   500 ms  Shop.get
    5  15.0 ms  15.0 ms  3.00 ms  3.00 ms  3.00 ms  3.00 ms  Cart.add(J)V
    2   600 ms   600 ms   300 ms   200 ms   400 ms   400 ms  Tax.rate
)";

TEST(CallsView, PicksItsTrackAndListsMethodsCallersAndSlowCalls) {
    EXPECT_THAT(calls_report({"--view", "calls"}), AllOf(StartsWith(table_of_methods), HasSubstr(R"(
Callers of Cart.add(I)V
share  calls  caller
60.0%    600  Shop.get
40.0%    400  Shop.batch
)"),
                                                         HasSubstr(R"(
Slow calls, longest first. The recording began 2023-11-14 23:13:20 CET
length  began            at  tid  thread      stack  method
500 ms  23:13:23.000  3.000    1  worker-1        1  Shop.get
400 ms  23:13:23.100  3.100    1  worker-1        2  Tax.rate
200 ms  23:13:26.000  6.000  #57  request-57      3  Tax.rate

Stack 1
    Shop.get
    Shop.main
)")));
}

TEST(CallsView, IsSortedByTheMetricAndNarrowedByTheMethod) {
    for (const std::string metric : {"self_time", "total_time"}) {
        EXPECT_THAT(
            calls_report({"--view=calls", "--limit=2", "--metric", metric}),
            testing::ContainsRegex(metric == "self_time"
                                       ? "self_time\n[^\n]*\n +2 +600 ms[^\n]*Tax.rate\n +100 +680 ms +235 ms"
                                       : "total_time\n[^\n]*\n +100 +680 ms +235 ms"));
    }
    EXPECT_THAT(calls_report({"--view=calls", "--method", "Cart.add(J)V"}),
                AllOf(HasSubstr("3.00 ms"), Not(HasSubstr("(I)V")), Not(HasSubstr("Slow calls"))));
    EXPECT_THAT(refusal_of({"report", "--view=calls", "--method=Shop.main"}, pprof_bytes(shop_calls())),
                HasSubstr("no method whose calls were counted"));
}

TEST(CallsView, FollowsTheFiltersAndCountsTimesFromTheWholeStart) {
    EXPECT_THAT(
        calls_report({"--view=calls", "--from=5", "--thread=#57"}),
        AllOf(HasSubstr("    1  200 ms"), HasSubstr("23:13:26.000  6.000  #57"), Not(HasSubstr("Shop.get"))));
}

TEST(CallsView, LeavesCallsThatWereNotTimedOutOfTheMean) {
    Profile calls = empty_track("calls");
    add_calls(calls, {.stack = "Item.id", .count = 990});
    add_calls(calls, {.stack = "Item.id", .count = 10, .length = 40ns, .self = 40ns});
    EXPECT_THAT(calls_report({"--view=calls"}, pprof_bytes(calls)),
                HasSubstr("1,000  400 ns  400 ns  40 ns  40 ns  40 ns    40 ns  Item.id (10 timed)\n"));
}

TEST(CallsView, RefusesARecordingWithoutCalls) {
    EXPECT_THAT(refusal_of({"report", "--view=calls"}, pprof_bytes(incident())),
                HasSubstr("-e calls --instrument"));
}

TEST(CallsInOtherOutputs, LeadTheSummary) {
    EXPECT_THAT(
        calls_report({"-e", "calls"}),
        AllOf(HasSubstr(std::string{"Total     8,107 calls, 900 ms self_time\n\n"} + table_of_methods),
              HasSubstr("Slow calls: 3."), Not(HasSubstr("Call sites"))));
    EXPECT_THAT(calls_report({}),
                testing::ContainsRegex("1.2% +100 +Shop.get +mean 6.80 ms, longest 500 ms"));
}

TEST(CallsInOtherOutputs, StayWithTheirMethodWhenItIsFolded) {
    EXPECT_THAT(calls_report({"-e", "calls", "--format=folded", "--fold", "Shop.get|Cart"}),
                AllOf(HasSubstr("Shop.main;Cart.add 605\n"), HasSubstr("Shop.main;Shop.get 100\n")));
}

TEST(CallsInOtherOutputs, AreNotMixedWithThoseBeneathUnsaid) {
    EXPECT_THAT(
        calls_report({"-e", "calls", "--method", "Shop.get"}),
        AllOf(StartsWith("Callers of Shop.get (100 calls)"), testing::ContainsRegex("100 +1.2% +Shop.main")));
    EXPECT_THAT(calls_report({"-e", "calls", "--view=hot"}), StartsWith("Self is a method's own calls."));
    EXPECT_THAT(calls_report({"-e", "calls", "--format=svg"}),
                HasSubstr("8,107 calls in 10.0 s. A frame includes"));
    EXPECT_THAT(run_perf_java({"report", "-e", "calls", "--format=svg", "--metric=total_time"},
                              pprof_bytes(shop_calls()))
                    .err,
                HasSubstr("--metric self_time adds up"));
}

TEST(CallsInOtherOutputs, AddUpWhenMerged) {
    const InputFiles files;
    const std::string path = files.add("calls.pb.gz", pprof_bytes(shop_calls()));
    EXPECT_THAT(calls_report({path, path, "--view=calls"}),
                testing::ContainsRegex("200 +1.36 s +470 ms +6.80 ms +1.00 ms +10.0 ms +500 ms +Shop.get"));
}

TEST(CallsDiff, ComparesEachMethodsOwnCallsAndItsLatency) {
    Profile after = shop_calls()[1];
    add_calls(after, {.stack = "Shop.main;Shop.get;Cart.add(J)V", .count = 5, .length = 9ms, .self = 9ms});
    add_calls(after, {.stack = "Shop.other;Tax.round", .count = 30});
    const InputFiles files;
    const Words diff{"diff", "--no-normalize", "--all", files.add("a", pprof_bytes(shop_calls()[1])),
                     files.add("b", pprof_bytes(after))};
    EXPECT_THAT(output_of(diff), AllOf(HasSubstr(R"(
By calls
change  before  after  method
   +30       0     30  Tax.round
    +5   1,005  1,010  Cart.add

By mean latency
  change    noise   before    after  p99 before  p99 after  calls before  calls after  method
+3.00 ms  3.67 ms  3.00 ms  6.00 ms     3.00 ms    9.00 ms             5           10  Cart.add(J)V
)"),
                                       Not(HasSubstr("Shop.other"))));
    EXPECT_THAT(output_of(diff + Words{"--metric=self_time"}),
                testing::ContainsRegex("\\+45.0 ms +102 ms +680 ms +725 ms +Shop.main"));
}

TEST(CallsDiff, CountsAreExactAndTimesDrift) {
    const InputFiles files;
    const auto run = [&](const std::string& name, uint64_t count, std::chrono::nanoseconds length) {
        Profile calls = shop_calls()[1];
        add_calls(calls, {.stack = "Shop.main;Tax.round", .count = count, .length = length, .self = length});
        return files.add(name, pprof_bytes(calls));
    };
    const Words gate{"diff", "--fail-above=1", run("before", 100, 10ms)};
    const Finished more = run_perf_java(gate + Words{run("more", 102, 11ms)});
    EXPECT_EQ(more.status, 3);
    EXPECT_THAT(more.out, AllOf(HasSubstr("Tax.round (+2.0%) grew"), HasSubstr("By mean latency: none")));
    const Finished slower = run_perf_java(gate + Words{run("slower", 100, 15ms)});
    EXPECT_EQ(slower.status, 3);
    EXPECT_THAT(slower.out,
                AllOf(testing::ContainsRegex("\\+5.00 ms +2.09 ms +10.0 ms +15.0 ms .* Tax.round"),
                      testing::ContainsRegex("\\+50% +10.0 ms +15.0 ms +2.09 ms +latency +Tax.round")));
    EXPECT_THAT(slower.err, HasSubstr("the mean latency of Tax.round (+50%) grew"));
    EXPECT_EQ(run_perf_java({"diff", "--fail-above=60", files / "before", files / "slower"}).status, 0);
    EXPECT_EQ(run_perf_java({"diff", "--fail-above=1", run("once", 1, 10ms), run("again", 1, 30ms)}).status,
              0);
}

}  // namespace
}  // namespace perf_java::test

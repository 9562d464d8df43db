#include <nlohmann/json.hpp>

#include "formats/pprof/write.h"
#include "os/regular_file.h"
#include "tests/calls/shop_calls.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

using Json = nlohmann::json;
using testing::Contains;

Json json_of(const Words& flags, const std::string& input = shop_text()) {
    const Finished run = run_perf_java(Words{"report", "--json"} + flags, input);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(count_lines(run.out), 1);
    return Json::parse(run.out);
}

TEST(JsonViews, HotHasRawNumbersWithTheirUnit) {
    EXPECT_EQ(json_of({"--view=hot", "--limit=2", "--metric=cpu", "--title=Shop"}), Json::parse(R"({
        "view": "hot", "title": "Shop",
        "recording": {"command": null, "jvm": null, "host": null, "start_epoch_ns": null, "duration_ns": 9000000000,
                      "processes": [], "lost_samples": 0, "cut_stacks": 0, "unnamed_frames": 0},
        "event": "cpu-clock", "frequency_hz": null, "metric": "cpu", "unit": "nanoseconds", "total": 100000000,
        "totals": [{"metric": "cpu", "unit": "nanoseconds", "amount": 100000000},
                   {"metric": "samples", "unit": "samples", "amount": 10}],
        "methods": [{"name": "com.shop.Item.price", "self": {"amount": 50000000, "percent": 50},
                     "total": {"amount": 50000000, "percent": 50}},
                    {"name": "com.shop.Shop.main", "self": {"amount": 10000000, "percent": 10},
                     "total": {"amount": 60000000, "percent": 60}}],
        "omitted_methods": 5, "warnings": []})"));
}

TEST(JsonViews, TreesAreListsWithDepths) {
    const Json tree = json_of({"--view=tree", "--limit=3"}, "a;b 6\na;c 3\nd 1\n");
    EXPECT_EQ(tree["nodes"], Json::parse(R"([
        {"depth": 0, "name": "a", "total": {"amount": 9, "percent": 90}, "self": {"amount": 0, "percent": 0}},
        {"depth": 1, "name": "b", "total": {"amount": 6, "percent": 60}, "self": {"amount": 6, "percent": 60}},
        {"depth": 1, "name": "c", "total": {"amount": 3, "percent": 30}, "self": {"amount": 3, "percent": 30}}])"));
    EXPECT_EQ(tree["omitted_nodes"], 1);

    const Json callers = json_of({"--method=Item.price"})["methods"].at(0);
    EXPECT_EQ(callers["name"], "com.shop.Item.price");
    EXPECT_EQ(callers["total"]["amount"], 5);
    EXPECT_EQ(callers["nodes"].at(3), Json::parse(R"({"depth": 2, "name": "com.shop.Shop$$Lambda.run",
        "total": {"amount": 2, "percent": 20}, "self": {"amount": 2, "percent": 20}})"));
}

TEST(JsonViews, ThreadsAndLinesKeepTheirPartsApart) {
    EXPECT_EQ(json_of({"--view=threads"})["threads"].at(0), Json::parse(R"({
        "thread": {"name": "main", "tid": 41, "is_virtual": false}, "total": {"amount": 6, "percent": 60},
        "hottest_method": "com.shop.Item.price", "top_call_site": null})"));
    EXPECT_EQ(json_of({"--view=lines"})["lines"].at(0), Json::parse(R"({
        "method": "com.shop.Item.price", "file": "Item.java", "line": 7,
        "self": {"amount": 5, "percent": 50}, "total": {"amount": 5, "percent": 50}})"));
}

TEST(JsonViews, SitesHaveTheirTracesAndAges) {
    Profile live = empty_track("alloc").emptied({{"inuse_space", "bytes"}}, Detail::times);
    live.info.age_span = 10s;
    live.add({.stack = stack_of(live, "Shop.get;Shop.cache;class:int[]"), .time = 107s, .age = 3s},
             1'300'000);
    const Json view = json_of({"--view=sites"}, pprof_bytes(live));
    EXPECT_EQ(view["sites"], Json::parse(R"([{
        "allocated": {"name": "int[]", "file": null, "line": null}, "trace": 1,
        "weight": {"amount": 1300000, "percent": 100}, "running_percent": 100,
        "live_bytes": 1300000, "live_objects": null, "allocated_bytes": null, "allocated_objects": null,
        "live_bytes_by_age": [0, 1300000, 0, 0, 0]}])"));
    EXPECT_EQ(view["age_span_ns"], 10'000'000'000);
    EXPECT_EQ(view["traces"].at(0)["frames"].at(1)["name"], "Shop.get");
    EXPECT_EQ(json_of({}, pprof_bytes(live))["tracks"].at(0)["survivors"], Json::parse(R"([
        {"call_site": "Shop.cache", "what": "int[]", "live_bytes_by_age": [0, 1300000, 0, 0, 0]}])"));
}

TEST(JsonViews, WaitsHaveTheirTimesAndStacks) {
    const Json view = json_of({"--view=waits", "--from=1"}, pprof_bytes(incident()));
    EXPECT_EQ(view["waits"].at(0), Json::parse(R"({
        "event": "wall", "length_ns": 700000000, "is_cut": false, "at_ns": 3000000000,
        "began_epoch_ns": 1700000003000000000, "state": "waiting",
        "thread": {"name": "worker-2", "tid": 2, "is_virtual": false}, "stack": 1,
        "call_site": "Shop.nap", "from": "Shop.tax", "what": "java.lang.Thread.sleep"})"));
    EXPECT_EQ(view["stacks"].at(0)["number"], 1);
    EXPECT_EQ(view["stacks"].at(0)["frames"].at(3)["name"], "Shop.get");
    EXPECT_EQ(view["unlisted"], nullptr);
}

TEST(JsonViews, CallsHaveNullForWhatWasNotMeasured) {
    const Json view = json_of({"--view=calls"}, pprof_bytes(shop_calls()));
    EXPECT_EQ(view["methods"].at(0)["mean_ns"], nullptr);
    EXPECT_EQ(view["methods"].at(2), Json::parse(R"({
        "name": "Shop.get", "calls": 100, "timed_calls": 100, "total_ns": 680000000, "self_ns": 235000000,
        "mean_ns": 6800000, "p50_ns": 1000000, "p99_ns": 10000000, "longest_ns": 500000000,
        "callers": [{"name": "Shop.main", "calls": 100, "percent": 100}], "omitted_callers": 0})"));
    EXPECT_EQ(view["slow_calls"].at(2), Json::parse(R"({
        "method": "Tax.rate", "length_ns": 200000000, "has_returned": true, "at_ns": 6000000000,
        "began_epoch_ns": 1700000006000000000, "thread": {"name": "request-57", "tid": 57, "is_virtual": true},
        "stack": 3})"));
}

TEST(JsonViews, TheSummaryHasEveryTrackAndTheNamesThatTextShortens) {
    const Json summary = json_of({}, pprof_bytes(incident()));
    ASSERT_EQ(summary["tracks"].size(), 4);
    EXPECT_EQ(summary["tracks"][0]["activities"].at(0),
              Json::parse(R"({"name": "Java", "weight": {"amount": 3, "percent": 100}})"));
    EXPECT_EQ(summary["tracks"][1]["call_sites"].at(1), Json::parse(R"({
        "call_site": "Shop.audit", "what": "java.util.concurrent.locks.ReentrantLock.lock", "from": "Shop.get",
        "has_other_callers": false, "weight": {"amount": 300000000, "percent": 30}})"));
    EXPECT_EQ(summary["tracks"][2]["classes"].at(0)["self"]["amount"], 1 << 20);
    EXPECT_EQ(summary["tracks"][3]["total"], 0);
    EXPECT_EQ(summary["overview"].at(0)["methods"].at(0)["what"], "java.lang.String.matches");
    EXPECT_EQ(summary["recording"]["cut_stacks"], 2);
}

TEST(JsonViews, TheSummaryExplainsMarksAsItsTextDoes) {
    Profile cpu = empty_track("cpu");
    const Frame mark{.name = cpu.intern(inlined_code_frame_name),
                     .kind = FrameKind::inlined,
                     .descriptor = cpu.intern("(A.a, B.b)")};
    cpu.add_period({cpu.push(stack_of(cpu, "Shop.loop"), cpu.intern(mark))}, 1);
    cpu.add_period({stack_of(cpu, "Carrier.run;[pinned];Shop.get;Shop.nap;java.lang.Thread.sleep")}, 1);
    const Json track = json_of({}, pprof_bytes(cpu))["tracks"].at(0);
    EXPECT_EQ(track["pinned"], Json::parse(R"({"total": 1, "places": [
        {"frames": ["Shop.nap", "Shop.get"], "weight": {"amount": 1, "percent": 50}}]})"));
    EXPECT_EQ(track["inlined_code"], Json::parse(R"json([
        {"holder": "Shop.loop", "candidates": "(A.a, B.b)", "weight": {"amount": 1, "percent": 50}}])json"));
    EXPECT_THAT(output_of({"report"}, pprof_bytes(cpu)),
                AllOf(HasSubstr("50.0%        1  Shop.nap < Shop.get\n"),
                      HasSubstr("50.0%        1  Shop.loop (A.a, B.b)\n")));
}

TEST(JsonViews, HoldTheWarningsOfStderr) {
    std::vector<Profile> tracks = incident();
    tracks[0].info.warnings = {"The sampler fell behind."};
    const Finished run =
        run_perf_java({"report", "--json", "--view=hot", "--from=2020-01-01 10:00:00"}, pprof_bytes(tracks));
    const std::vector<std::string> warnings = Json::parse(run.out)["warnings"];
    EXPECT_EQ(count_lines(run.err), 3) << run.err;
    for (const std::string_view line : split(run.err, "\n")) {
        EXPECT_THAT(warnings, Contains(line.substr(line.find(' ') + 1)));
    }
    EXPECT_THAT(warnings, Contains(HasSubstr("cut stacks: 2")));
}

TEST(JsonViews, AreValidForAnyBytesAndKeepEveryDigit) {
    EXPECT_EQ(json_of({"--view=hot"}, "a\"\\\xff\x1b\xc3\xb6 1\n")["methods"].at(0)["name"],
              "a\"\\\\xff\\x1b\xc3\xb6");
    EXPECT_THAT(output_of({"report", "--json", "--view=hot"}, "a 18446744073709551615\n"),
                HasSubstr(R"("total":18446744073709551615,)"));
    EXPECT_EQ(json_of({"--view=hot"}, "a 1.25\nb 3.75\n")["methods"].at(0)["self"],
              Json::parse(R"({"amount": 3.75, "percent": 75})"));
}

TEST(JsonFlag, LeavesAloneTheFilesWhoseEndingNamesAFormat) {
    const TempFolder folder;
    const std::string json = output_of({"report", "--view=hot", "--format=json"}, "a 1\n");
    EXPECT_EQ(output_of({"report", "--view=hot", "-o", folder / "x.json", "-o", folder / "x.speedscope.json"},
                        "a 1\n"),
              "");
    EXPECT_EQ(read_file(folder / "x.json"), json);
    EXPECT_THAT(read_file(folder / "x.speedscope.json"), HasSubstr("speedscope"));
    EXPECT_EQ(output_of({"report", "--view=hot", "--json", "-o", folder / "x.folded"}, "a 1\n"), json);
    EXPECT_EQ(read_file(folder / "x.folded"), "a 1\n");
    EXPECT_EQ(output_of({"report", "--view=hot", "--json", "-o", folder / "plain"}, "a 1\n"), "");
    EXPECT_EQ(read_file(folder / "plain"), json);
    EXPECT_THAT(misuse_of({"report", "--json", "--format=svg"}), HasSubstr("two formats"));
    EXPECT_THAT(refusal_of({"report", "--json", "--view=waits"}, "a 1\n"),
                HasSubstr("needs a recording of waits"));
}

}  // namespace
}  // namespace perf_java::test

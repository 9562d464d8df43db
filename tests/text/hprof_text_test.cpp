#include <fmt/core.h>

#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

std::string hprof_seed(const std::string& name = "two-dumps") {
    return read_file(in_checkout("tests/fuzz/seeds/text/" + name + ".hprof.txt"));
}

Finished fold_hprof(const std::string& event, const std::string& text = hprof_seed(),
                    const Words& flags = {}) {
    return run_perf_java(Words{"report", "--format=folded", "-e", event} + flags, text);
}

constexpr const char* hprof_stacks =
    R"([truncated];com.shop.Shop$$Lambda.run;com.shop.Tax.größe;java.lang.Object.hashCode 2
[unlisted rows] 1
com.shop.Shop.main;com.shop.Cart.total 3
com.shop.Shop.main;com.shop.Cart.total;com.shop.Item.price 8
)";

TEST(HprofText, AddsUpTheSamplesOfItsDumpsAndMarksWhatIsCutOrUnlisted) {
    const Finished finished = fold_hprof("cpu");
    EXPECT_EQ(finished.out, hprof_stacks);
    EXPECT_THAT(finished.err, AllOf(HasSubstr("traces of at most 3 frames"), Not(HasSubstr("bad line"))));
}

TEST(HprofText, HasThreadsAndLines) {
    EXPECT_THAT(fold_hprof("cpu", hprof_seed(), {"--threads", "--thread=200002"}).out,
                StartsWith("pool \"a\", 1;[truncated];"));
    EXPECT_THAT(run_perf_java({"report", "-e", "cpu", "--view=lines"}, hprof_seed()).out,
                testing::ContainsRegex("57.1% +8 +Item.java:7 +com.shop.Item.price"));
}

TEST(HprofText, TakesAMainThatHasACallerForACutTrace) {
    const std::string nested = replaced(hprof_seed(), "com.shop.Tax.größe(", "com.shop.Shop.main(");
    EXPECT_THAT(fold_hprof("cpu", nested).out,
                HasSubstr("[truncated];com.shop.Shop.main;com.shop.Cart.total;com.shop.Item.price 8"));
}

TEST(HprofText, GivesTheSitesOfItsLastDump) {
    EXPECT_THAT(run_perf_java({"report", "--view=sites"}, hprof_seed()).out,
                AllOf(HasSubstr("Sites by inuse_space\n"),
                      testing::ContainsRegex("60.0% +600 +6 +900 +9 +1 +byte\\[\\]\n"),
                      testing::ContainsRegex("20.0% +[0-9.]+% +200 +0 +200 +0 +2 +\\[unlisted rows\\]\n"),
                      HasSubstr("Trace 1\n    com.shop.Cart.total(Cart.java:20)\n")));
}

TEST(HprofText, GivesCallsAndSelfTimes) {
    const Finished finished = run_perf_java({"report", "--view=calls"}, hprof_seed());
    EXPECT_THAT(finished.out, StartsWith(R"(Methods by calls
calls  total     self  mean  p50  p99  longest  method
1,000      -  50.0 ms     -    -    -        -  com.shop.Item.price
    2      -   140 ms     -    -    -        -  com.shop.Cart.total
    -      -  10.0 ms     -    -    -        -  [unlisted rows]
)"));
    EXPECT_THAT(finished.err, HasSubstr("counts may be too low"));
}

TEST(HprofText, KeepsToTheTotalThroughManyRoundedShares) {
    constexpr int rows = 7000;
    std::string text =
        "JAVA PROFILE 1.0.1, created now\nTRACE 1:\n\tA.main(A.java:1)\nCPU TIME (ms) BEGIN (total = 7000)\n";
    for (int rank = 1; rank <= rows; ++rank) {
        text += fmt::format("{} 0.01% {:.2f}% 1 1 A.main\n", rank, 100.0 * rank / rows);
    }
    const std::string folded = fold_hprof("calls", text + "CPU TIME (ms) END\n", {"--metric=self_time"}).out;
    EXPECT_THAT(folded, testing::MatchesRegex("A.main (7000|6999)[0-9]{6}\n"));
}

TEST(HprofText, GivesTheOldLayoutsCallsByOverload) {
    EXPECT_THAT(output_of({"report", "--view=calls"}, hprof_seed("old")),
                AllOf(testing::ContainsRegex("1,000 +12.0 ms[ -]+com.shop.Cart.add\\(I\\)V\n"),
                      HasSubstr("5  com.shop.Cart.adds two items\n"), HasSubstr("1  [truncated]\n")));
}

TEST(HprofText, KnowsTheOldLayoutWithoutItsHeading) {
    EXPECT_EQ(folded_report(replaced(hprof_seed("old"), "count callee caller time\n", "")),
              folded_report(hprof_seed("old")));
}

TEST(HprofText, TakesTheOldLayoutBehindOtherRecords) {
    const std::string waits = repeated("WAIT: MONITOR LA;, timeout=0, thread 200001\n", 20);
    EXPECT_EQ(folded_report(waits + "count callee caller time\n3 <unknown callee> <unknown caller> 0\n"),
              "[truncated];[unknown] 3\n");
}

TEST(HprofText, PassesOurAgentsRemarksOn) {
    EXPECT_THAT(fold_hprof("cpu", hprof_seed() + "REMARK: 3 samples were lost.\n").err,
                AllOf(HasSubstr("says: 3 samples were lost.\n"), Not(HasSubstr("bad line"))));
}

TEST(HprofText, ScalesOnlyTheOriginalsMonitorTime) {
    EXPECT_EQ(fold_hprof("lock").out,
              "[unlisted rows] 10000000\ncom.shop.Shop.main;com.shop.Cart.total;com.shop.Cart 30000000\n");
    const Finished original =
        fold_hprof("lock", replaced(hprof_seed(), "Written for the tests.", "(JDK 5.0 JVMTI based)"));
    EXPECT_THAT(original.out, HasSubstr("com.shop.Cart 30000000000000\n"));
    EXPECT_THAT(original.err, HasSubstr("thousands of seconds"));
}

TEST(HprofText, IsReadAsPeopleSaveIt) {
    const std::string text = hprof_seed();
    for (const std::string& saved :
         {"\xef\xbb\xbf" + replaced(text, "\n", "\r\n"), gzipped(text), replaced(text, "\t", "    "),
          replaced(text, ".00%", ",00%"), replaced(text, "\n", " \n\n"), text.substr(0, text.size() - 1)}) {
        const Finished finished = fold_hprof("cpu", saved);
        EXPECT_EQ(finished.out, hprof_stacks);
        EXPECT_THAT(finished.err, AllOf(Not(HasSubstr("bad line")), Not(HasSubstr("cut short"))));
    }
}

TEST(HprofText, GivesWhatIsWholeOfACutFile) {
    const std::string text = hprof_seed();
    const Finished in_samples =
        fold_hprof("cpu", text.substr(0, text.find("300001 com.shop.Cart.total") + 5));
    EXPECT_EQ(in_samples.out,
              "[unlisted rows] 4\ncom.shop.Shop.main;com.shop.Cart.total;com.shop.Item.price 6\n");
    EXPECT_THAT(in_samples.err, HasSubstr("cut short in CPU SAMPLES"));
    EXPECT_EQ(fold_hprof("alloc", text.substr(0, text.rfind("SITES END"))).out,
              "com.shop.Shop.main;com.shop.Cart.total;byte[] 100\n");
    EXPECT_THAT(fold_hprof("lock", text.substr(0, text.find("OBJ "))).err,
                HasSubstr("cut short in HEAP DUMP"));
    EXPECT_THAT(refusal_of({"report"}, text.substr(0, text.find("Item.java"))),
                HasSubstr("cut short in a TRACE"));
}

TEST(HprofText, CountsBadRowsAndNamesMissingTraces) {
    EXPECT_THAT(fold_hprof("cpu", replaced(hprof_seed(), "   2 30.00%", "   2 thirty")).err,
                HasSubstr("Left out 1 bad line"));
    const Finished finished =
        fold_hprof("cpu", replaced(hprof_seed(), "3 300001 com.shop.Cart.total", "3 9 com.shop.Cart.total"));
    EXPECT_THAT(finished.out, HasSubstr("[truncated];com.shop.Cart.total 3\n"));
    EXPECT_THAT(finished.err, HasSubstr("TRACE is missing"));
    EXPECT_THAT(refusal_of({"report"}, hprof_seed() + hprof_seed()), HasSubstr("several runs"));
}

TEST(HprofText, IsComparedAsAProfile) {
    const InputFiles files;
    const std::string after = replaced(hprof_seed(), "1000 300002", "3000 300002");
    EXPECT_THAT(run_perf_java({"diff", "-e", "calls", "--no-normalize", files.add("a.txt", hprof_seed()),
                               files.add("b.txt", after)})
                    .out,
                HasSubstr("+2,000   1,000  3,000  com.shop.Item.price"));
}

TEST(HprofText, AndTheBinaryFormAreEachSentToTheirCommand) {
    const InputFiles files;
    const std::string dump = in_checkout("tests/fuzz/seeds/heap/one-record.hprof");
    EXPECT_THAT(refusal_of({"report", dump}),
                AllOf(HasSubstr("`perf-java heap FILE`"), HasSubstr("format=a")));
    for (const std::string& text : {hprof_seed(), "\xef\xbb\xbf" + hprof_seed(), hprof_seed("old")}) {
        const std::string path = files.add("java.hprof.txt", text);
        EXPECT_THAT(refusal_of({"heap", path}),
                    AllOf(HasSubstr("`perf-java report`"), HasSubstr("format=b")));
        EXPECT_THAT(refusal_of({"diff", dump, path}), HasSubstr("format=b"));
    }
    EXPECT_THAT(refusal_of({"report"},
                           "JAVA PROFILE 1.0.1, created now\nHEAP DUMP BEGIN (0 objects)\nHEAP DUMP END\n"),
                HasSubstr("With format=b"));
}

}  // namespace
}  // namespace perf_java::test

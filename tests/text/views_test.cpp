#include "formats/pprof/write.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// With a newline first, so that the expected tables line up in this file.
std::string table_of(const Words& flags, const std::string& input = shop_text()) {
    return "\n" + output_of(Words{"report"} + flags, input);
}

TEST(Views, TheSummaryIsTheDefault) {
    EXPECT_EQ(table_of({}), R"(
Event     cpu-clock
Duration  9.00 s
Total     10 samples, 100 ms cpu

share  samples  where
70.0%        7  Java    ############################
10.0%        1  GC      ####
 0.0%        0  JIT
10.0%        1  native  ####
10.0%        1  kernel  ####

Top methods
 self  samples  total  samples  method
50.0%        5  50.0%        5  com.shop.Item.price
10.0%        1  60.0%        6  com.shop.Shop.main
10.0%        1  30.0%        3  com.shop.Shop$$Lambda.run
10.0%        1  20.0%        2  clock_gettime
10.0%        1  10.0%        1  G1ParScanThreadState::trim_queue
10.0%        1  10.0%        1  do_syscall_64

Top threads
share  samples  tid  thread           hottest method
60.0%        6   41  main             com.shop.Item.price
20.0%        2   42  pool-1-thread-1  com.shop.Item.price
10.0%        1   43  pool-1-thread-2  com.shop.Shop$$Lambda.run
10.0%        1   44  GC Thread#0      G1ParScanThreadState::trim_queue

Call sites
share  samples  what                              call site
50.0%        5                                    com.shop.Item.price (from com.shop.Cart.total)
20.0%        2  clock_gettime                     com.shop.Shop.main
10.0%        1  G1ParScanThreadState::trim_queue  [GC Thread#*]
10.0%        1  Shop$$Lambda.run                  [pool-1-thread-*]
10.0%        1                                    com.shop.Shop.main

Warnings
- With so few samples, the shares are rough.
)");
}

TEST(Views, HotSortsBySelf) {
    EXPECT_EQ(table_of({"--view=hot"}), R"(
 self  samples  total  samples  method
50.0%        5  50.0%        5  com.shop.Item.price
10.0%        1  60.0%        6  com.shop.Shop.main
10.0%        1  30.0%        3  com.shop.Shop$$Lambda.run
10.0%        1  20.0%        2  clock_gettime
10.0%        1  10.0%        1  G1ParScanThreadState::trim_queue
10.0%        1  10.0%        1  do_syscall_64
 0.0%        0  50.0%        5  com.shop.Cart.total
)");
}

TEST(Views, TheTreeIndentsOnlyAtForks) {
    EXPECT_EQ(table_of({"--view=tree"}), R"(
total  samples   self  method
60.0%        6  10.0%  +- com.shop.Shop.main
30.0%        3         |  +- com.shop.Cart.total
30.0%        3  30.0%  |  |  com.shop.Item.price
20.0%        2  10.0%  |  +- clock_gettime
10.0%        1  10.0%  |     do_syscall_64
30.0%        3  10.0%  +- com.shop.Shop$$Lambda.run
20.0%        2         |  com.shop.Cart.total
20.0%        2  20.0%  |  com.shop.Item.price
10.0%        1  10.0%  +- G1ParScanThreadState::trim_queue
)");
}

TEST(Views, CallersAreThoseOfTheHottestMethod) {
    EXPECT_EQ(table_of({"--view=callers"}), R"(
Callers of com.shop.Item.price (self 50.0%, total 50.0%)
total  samples  as root  method
50.0%        5           com.shop.Item.price
50.0%        5           com.shop.Cart.total
30.0%        3    30.0%  +- com.shop.Shop.main
20.0%        2    20.0%  +- com.shop.Shop$$Lambda.run
)");
}

TEST(Views, ThreadsShowTheirHottestMethod) {
    EXPECT_EQ(table_of({"--view=threads"}), R"(
share  samples  tid  thread           hottest method
60.0%        6   41  main             com.shop.Item.price
20.0%        2   42  pool-1-thread-1  com.shop.Item.price
10.0%        1   43  pool-1-thread-2  com.shop.Shop$$Lambda.run
10.0%        1   44  GC Thread#0      G1ParScanThreadState::trim_queue
)");
}

TEST(Views, LinesComeFromTheMap) {
    EXPECT_EQ(table_of({"--view=lines"}), R"(
 self  samples  total  samples  line          method
50.0%        5  50.0%        5  Item.java:7   com.shop.Item.price
10.0%        1  60.0%        6  Shop.java:5   com.shop.Shop.main
10.0%        1  30.0%        3  -             com.shop.Shop$$Lambda.run
10.0%        1  20.0%        2  -             clock_gettime
10.0%        1  10.0%        1  -             G1ParScanThreadState::trim_queue
10.0%        1  10.0%        1  -             do_syscall_64
 0.0%        0  50.0%        5  Cart.java:20  com.shop.Cart.total
)");
}

TEST(Views, AMethodHasTheKindThatWeighsMostOverAllItsLines) {
    std::string input;
    for (const char* symbol : {"LA;::f(A.java:1)", "LA;::f(A.java:2)", "LA;::f(A.java:3)",
                               "LA;::f(A.java:1)_[0]", "LA;::f(A.java:1)_[0]"}) {
        input += std::string{"a 1 1.000000: cycles:\n\t1 "} + symbol + "+0x1 (/tmp/perf-1.map)\n\n";
    }
    EXPECT_THAT(table_of({"--view=hot", "--annotate"}, input), testing::EndsWith("  A.f_[j]\n"));
}

TEST(Views, SitesAreNamedAfterTheirMetric) {
    Profile profile{{{"alloc_space", "bytes"}}};
    profile.add({profile.push(empty_stack, profile.intern_frame("byte[]", FrameKind::label))}, 64);
    profile.info.duration = std::chrono::seconds{1};
    EXPECT_THAT(table_of({"--view=sites"}, pprof_bytes(profile)),
                StartsWith("\nSites by alloc_space, estimated"));
}

TEST(Views, TheSummaryOfCpuTimeNamesTheProgramsMethodsAboveTheJdks) {
    const std::string stacks =
        "com.shop.Shop.handle_[j];com.shop.Shop.check_[j];java.lang.String.matches_[j];java.util.regex."
        "Pattern.atom_[j] 9\n";
    EXPECT_THAT(
        table_of({}, stacks),
        testing::ContainsRegex(
            "Call sites\n.*100.0% +9  String.matches  com.shop.Shop.check \\(from com.shop.Shop.handle"));
    EXPECT_THAT(table_of({"--json"}, stacks),
                testing::ContainsRegex("\"call_site\": ?\"com.shop.Shop.check\""));
}

TEST(Views, UnsampledBytesAreNoSignThatNothingLeaks) {
    Profile profile{{{"inuse_space", "bytes"}, {"alloc_space", "bytes"}}};
    for (const std::string_view leaf : {std::string_view{"byte[]"}, unsampled_frame_name}) {
        profile.add({profile.push(empty_stack, profile.intern_frame(leaf, FrameKind::label))},
                    std::array<uint64_t, 2>{0, 64});
    }
    EXPECT_THAT(table_of({}, pprof_bytes(profile)), testing::Not(HasSubstr("no leak")));
}

TEST(Views, NothingStillInUseIsAResultInEveryFormat) {
    Profile profile{{{"inuse_space", "bytes"}, {"alloc_space", "bytes"}}};
    profile.info.event = "alloc";
    profile.add({profile.push(empty_stack, profile.intern_frame("byte[]", FrameKind::label))},
                std::array<uint64_t, 2>{0, 64});
    EXPECT_THAT(table_of({}, pprof_bytes(profile)), HasSubstr("so no leak shows"));
    for (const char* format : {"json", "svg", "html", "folded", "pprof", "jfr", "speedscope"}) {
        EXPECT_EQ(run_perf_java({"report", "--format", format}, pprof_bytes(profile)).status, 0) << format;
    }
}

TEST(Views, SayWhatTheyLeaveOut) {
    EXPECT_THAT(table_of({"--view=hot", "--limit=1"}),
                testing::EndsWith("price\n(6 more; --limit 0 shows all)\n"));
    EXPECT_THAT(table_of({"--view=tree", "--limit=2"}),
                testing::EndsWith("total\n(7 more; --limit 0 shows all)\n"));
    EXPECT_THAT(table_of({"--view=tree", "--min-percent=25"}),
                AllOf(HasSubstr("Lambda"), Not(HasSubstr("clock"))));
}

TEST(Views, AMethodIsAWholeNameOrAnExpression) {
    EXPECT_THAT(table_of({"--method=com.shop.Shop$$Lambda.run"}),
                StartsWith("\nCallers of com.shop.Shop$$Lambda.run (self 10.0%, total 30.0%)\n"));
    EXPECT_THAT(table_of({"--method=clock|syscall"}),
                AllOf(HasSubstr("Callers of clock_gettime"), HasSubstr("Callers of do_syscall_64")));
}

TEST(Views, CallersOfARecursiveMethodStartAtItsInnermostCall) {
    EXPECT_EQ(table_of({"--method=f"}, "main;f;g;f;leaf 3\nmain;f 1\n"), R"(
Callers of f (self 25.0%, total 100.0%)
 total  samples  as root  method
100.0%        4           f
 75.0%        3           +- g
 75.0%        3           |  f
 75.0%        3    75.0%  |  main
 25.0%        1    25.0%  +- main
)");
}

TEST(Views, TheSummaryKnowsTheJvmsThreadsInAnnotatedFoldedText) {
    EXPECT_THAT(
        table_of({},
                 "C2_CompilerThre;Compile::Optimize 40\nG1_Conc#0;mark;clear_page_[k] 30\n"
                 "java;Cart:::total_[j] 15\njava;Cart:::total_[j];read 10\njava;read;vfs_read_[k] 5\n"),
        AllOf(HasSubstr(" 15  Java"), HasSubstr(" 30  GC"), HasSubstr(" 40  JIT"), HasSubstr(" 10  native"),
              HasSubstr(" 5  kernel"), Not(HasSubstr("Warnings"))));
}

TEST(Views, TheSummaryRepeatsWhatIsWrongWithTheData) {
    const Finished finished =
        run_perf_java({"report"}, shop_text() + "main 40/41 [001] 110.000000: PERF_RECORD_LOST lost 7\n");
    EXPECT_EQ(finished.err, "warning: perf lost 7 samples.\n");
    EXPECT_THAT(finished.out, HasSubstr("\nWarnings\n- perf lost 7 samples.\n"));
}

}  // namespace
}  // namespace perf_java::test

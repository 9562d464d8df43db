#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

using namespace std::string_literals;

const std::string saved_folded = "main;Cart.total 12\nmain;read 3\n";
const std::string saved_dtrace =
    "CPU     ID                    FUNCTION:NAME\n  0  64091                        :tick-60s \n\n\n"
    "              libc.so`read+0x2\n              app`main+0x10\n                3\n\n"
    "              app`main+0x14\n               12\n";

TEST(SavedText, ReadsTheSameAsCleanText) {
    for (const std::string& clean : {shop_text(), saved_folded, saved_dtrace}) {
        const std::string expected = output_of({"stackcollapse", "--all"}, clean);
        const std::string half = clean.substr(0, clean.size() / 2);
        const std::pair<const char*, std::string> variants[] = {
            {"CRLF", replaced(clean, "\n", "\r\n")},
            {"a byte order mark", "\xef\xbb\xbf" + clean},
            {"blank lines", "\n \n" + replaced(clean, "\n", "\n\n") + "\t\n"},
            {"trailing spaces", replaced(clean, "\n", " \t \n")},
            {"no final newline", clean.substr(0, clean.find_last_not_of('\n') + 1)},
            {"spaces for tabs", replaced(clean, "\t", "        ")},
            {"a header",
             "# ========\n# captured on : Mon Jan  1 10:00:00 2024\n# nrcpus online : 8\n#\n" + clean},
            {"gzip", gzipped(clean)},
            {"two gzip members", gzipped(half) + gzipped(clean.substr(half.size()))},
        };
        for (const auto& [name, text] : variants) {
            EXPECT_EQ(output_of({"stackcollapse", "--all"}, text), expected) << name;
        }
    }
}

TEST(SavedText, IsReadAcrossTheReadersBuffers) {
    EXPECT_EQ(folded_report(repeated(shop_text(), 3000), {"--include=trim_queue"}),
              "G1ParScanThreadState::trim_queue 3000\n");
    EXPECT_EQ(folded_report(repeated("# a long header\n", 20'000) + saved_folded), saved_folded);
}

TEST(BadLines, AreCountedAndTheFirstIsShown) {
    const Finished finished =
        run_perf_java({"stackcollapse"}, "a;b 1\na;b\x1b[2J\na;c 2\na;b -3\na;b 1,000\na;d 4\na;e 1\n");
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.out, "a;b 1\na;c 2\na;d 4\na;e 1\n");
    EXPECT_EQ(finished.err,
              "warning: Left out 3 bad lines of the standard input. The first is line 2: a;b\\x1b[2J\n");
}

TEST(BadLines, BeforeTheFirstSampleChangeNothing) {
    const std::string expected = output_of({"stackcollapse"}, shop_text());
    for (const char* start : {"Warning:\nProcessed 10 events and lost 1 chunks!\n\n", "Run 3 results:\n",
                              "\t    7f10 end_of_a_stack+0x1 (/bin/app)\n\n"}) {
        const Finished finished = run_perf_java({"stackcollapse"}, start + shop_text());
        EXPECT_EQ(finished.out, expected) << start;
        EXPECT_THAT(finished.err, HasSubstr("The first is line 1: "));
    }
}

TEST(BadLines, ADamagedHeadingDoesNotJoinTwoStacks) {
    const Finished finished = run_perf_java({"stackcollapse"},
                                            "app 1 1.000000: cycles: \n\t  10 a (/bin/app)\n\n"
                                            "app 1 2.0?? cyc\n\t  20 b (/bin/app)\n\n"
                                            "app 1 3.000000: cycles: \n\t  30 c (/bin/app)\n");
    EXPECT_EQ(finished.out, "app;a 1\napp;c 1\n");
    EXPECT_THAT(finished.err, HasSubstr("line 4: app 1 2.0?? cyc"));
}

TEST(CutText, GivesWhatIsWholeAndAWarning) {
    const std::string whole = "app 1 1.000000:     500 cycles: \n\t  10 a (/bin/app)\n\n";
    for (const char* rest : {"app 1 2.000000:     500 cycles: \n\t  10 a (/bin/app)\n\t  20 half_a_na",
                             "app 1 2.000000:     5", "app 1 2.0"}) {
        const Finished finished = run_perf_java({"stackcollapse"}, whole + rest);
        EXPECT_EQ(finished.out, "app;a 500\n") << rest;
        EXPECT_THAT(finished.err, StartsWith("warning: ")) << rest;
    }
    const Finished dtrace = run_perf_java({"stackcollapse"}, saved_dtrace + "\n     app`cut+0x1\n");
    EXPECT_EQ(dtrace.out, "app`main 12\napp`main;libc.so`read 3\n");
    EXPECT_THAT(dtrace.err, HasSubstr("ends inside a stack"));
}

TEST(CutText, InGzipGivesWhatCameBefore) {
    const std::string packed = gzipped(saved_folded);
    const Finished finished = run_perf_java({"stackcollapse"}, packed.substr(0, packed.size() - 4));
    EXPECT_EQ(finished.out, saved_folded);
    EXPECT_THAT(finished.err, HasSubstr("is cut short"));
    EXPECT_THAT(refusal_of({"report"}, packed.substr(0, 10) + std::string(40, '\xff')),
                HasSubstr("The gzip data of the standard input is damaged"));
}

TEST(WrongInput, IsRefusedByItsName) {
    const std::pair<std::string, const char*> cases[] = {
        {"", "There is nothing in the standard input"},
        {" \r\n\n", "There is nothing in"},
        {"# ========\n# hostname : web-1\n", "only comments"},
        {"Dear reader,\nhello.\n",
         "Cannot tell the format of the standard input, which starts: Dear reader,"},
        {"\1\2\0\0\0\0\3"s, "Cannot tell the format"},
        {"a;b 0\n", "no samples"},
        {"a;b 1\ra;c 2\r", "bare carriage return"},
        {"\xff\xfe\x61\0 \0\x31\0"s, "UTF-16"},
        {"FLR\0\0\2"s, "cut in the header of chunk 1"},
        {"\177ELF\2\1", "a program"},
        {"<?xml version=\"1.0\"?>\n<svg/>", "SVG"},
        {"{\"a\": 1}", "JSON"},
    };
    for (const auto& [input, cause] : cases) {
        for (const char* command : {"report", "stackcollapse", "flamegraph"}) {
            EXPECT_THAT(refusal_of({command}, input), HasSubstr(cause));
        }
    }
    const TempFolder folder;
    EXPECT_THAT(refusal_of({"report", folder / "absent"}), HasSubstr("No such file"));
    EXPECT_THAT(refusal_of({"report", folder.path()}), HasSubstr("is a folder, and has no .jfr files"));
}

TEST(Counts, StayExactPast2To53) {
    const std::string input = "a;b 9007199254740993\na;b 2\na;c 18000000000000000000\n";
    EXPECT_EQ(folded_report(input), "a;b 9007199254740995\na;c 18000000000000000000\n");
    EXPECT_THAT(output_of({"flamegraph"}, input),
                AllOf(HasSubstr("b (9,007,199,254,740,995 samples, 0.05%)"),
                      HasSubstr("all (18,009,007,199,254,740,995 samples, 100%)")));
    EXPECT_THAT(refusal_of({"report"}, input + input), HasSubstr("add up to more than 2^64"));
    EXPECT_THAT(
        refusal_of({"report"}, repeated("a 1 1.000000: 18000000000000000000 cycles:\n\t1 b (/a)\n\n", 2)),
        HasSubstr("add up to more than 2^64"));
}

TEST(Counts, MayBeFractionalOrHaveNoStack) {
    EXPECT_EQ(folded_report("a 0.1\na 0.2\nb 3.\nc\t1.250\n 4\n"), "[no stack] 4\na 0.3\nb 3\nc 1.25\n");
}

TEST(Limits, AStack10000DeepWorksInEveryOutput) {
    const std::string folded = repeated("f;g;", 5000) + "leaf 3\n";
    EXPECT_EQ(folded_report(folded), folded);
    EXPECT_EQ(output_of({"stackcollapse"}, "f 1 1.000000: 3 cycles:\n\t1 leaf (/a)\n" +
                                               repeated("\t2 g (/a)\n\t3 f (/a)\n", 4999) + "\t2 g (/a)\n"),
              folded);
    EXPECT_EQ(xpath_of(output_of({"flamegraph", "--reverse"}, folded), "count(//*[@id='frames']/*)"),
              "10002");
    for (const char* view : {"summary", "hot", "tree", "callers"}) {
        EXPECT_THAT(output_of({"report", "--view", view, "--limit=0"}, folded), HasSubstr("leaf\n")) << view;
    }
}

TEST(Limits, ADeeperStackThanStatedIsRefused) {
    const std::string deepest = repeated("f;", 99'999) + "f 1\n";
    EXPECT_TRUE(folded_report(deepest) == deepest);
    for (const std::string& input :
         {"f;" + deepest, "a 1 1.000000: cycles:\n" + repeated("\t1 f (/a)\n", 100'001),
          saved_dtrace + repeated("  app`f\n", 100'001)}) {
        EXPECT_THAT(refusal_of({"report"}, input), HasSubstr("has more than 100,000 frames"));
    }
}

TEST(Limits, AnEndlessLineIsRefused) {
    for (const char* start : {"", "a;b 1\n", "a 1 1.000000: cycles:\n"}) {
        const Finished finished =
            run_program({"sh", "-c", R"({ printf %s "$1"; tr '\0' x </dev/zero; } | "$0" report)",
                         built("perf-java"), start});
        EXPECT_EQ(finished.status, 1);
        EXPECT_THAT(finished.err, HasSubstr("is longer than 16 MiB"));
    }
}

}  // namespace
}  // namespace perf_java::test

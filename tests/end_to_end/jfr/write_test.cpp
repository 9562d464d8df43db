// The JDK's `jfr` reads what we write.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "os/text.h"
#include "tests/jfr/written_tracks.h"
#include "tests/support/every_jdk.h"
#include "tests/support/folded.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

/// Its output, with one space for each run of white space. Throws if it fails.
std::string jfr_says(const Jdk& jdk, const Words& arguments) {
    const Finished run =
        run_program(Words{jdk.tool("jfr"), "-J-XX:TieredStopAtLevel=1", "-J-Duser.timezone=UTC",
                          "-J-Duser.language=en", "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"} +
                    arguments);
    if (run.status != 0 || !run.err.empty()) {
        throw std::runtime_error{run.out + run.err};
    }
    const std::vector<std::string_view> words = split(run.out, " \n");
    return join({words.begin(), words.end()}, " ");
}

/// Of the types that have any, but for the metadata and the constants.
std::map<std::string, uint64_t> event_counts(const Jdk& jdk, const std::string& path) {
    const std::string summary = jfr_says(jdk, {"summary", path});
    const std::vector<std::string_view> words =
        split(std::string_view{summary}.substr(summary.rfind('=') + 1), " ");
    std::map<std::string, uint64_t> counts;
    for (size_t row = 0; row + 2 < words.size(); row += 3) {
        if (words[row + 1] != "0" && words[row] != "jdk.Metadata" && !words[row].starts_with("jdk.Check")) {
            counts[std::string{words[row]}] = parse_integer<uint64_t>(words[row + 1]).value();
        }
    }
    return counts;
}

EVERY_JDK_SUITE(JfrTool);

TEST_P(JfrTool, PrintsEveryKindOfTrack) {
    const TempFolder folder;
    const std::string text = jfr_says(jdk(), {"print", written_as_jfr(tracks_of_every_kind(), folder)});
    for (const char* part : {
             ("state = \"STATE_DEFAULT\" stackTrace = [ com.shop.Price.größe() line: 7 "
              "com.shop.Cart.total(int) line: 20 com.shop.Shop.main(String[]) line: 5 ]"),
             "jdk.ExecutionSample { startTime = 22:13:20.250",
             "sampledThread = \"main\" (osThreadId = 101)",
             "sampledThread = \"request\" (javaThreadId = 57",
             "[ .vfs_write(k) line: 0 libc.so.6.write() line: 0 .itable stub(s) line: 0 com.shop.Price",
             "[ com.shop.Cart.add() line: 0 ... ]",
             "name = \"period\" value = \"10000000 ns\"",
             "profiler.WallClockSample { startTime = 22:13:19.000",
             "state = \"STATE_SLEEPING\" samples = 200 timeSpan = 2.0",
             "objectClass = byte[] (classLoader = null) weight = 3.0 kB",
             "objectClass = java.lang.String[][] (classLoader = null) weight = 1.0 kB",
             "objectSize = 3.0 kB",
             "monitorClass = com.shop.Cart (",
             "parkedClass = java.util.concurrent.locks.ReentrantLock (",
             "thrownClass = java.io.IOException (",
             "method = com.shop.Cart.total(int) invocations = 10",
             "bytesRead = 11 bytes",
             "bytesWritten = 22 bytes",
             "bytesRead = 33 bytes",
             "bytesWritten = 44 bytes",
             "gcId = 0 name = \"GC pause\"",
             "jvmVersion = \"JDK 21.0.2\"",
             "pid = 100",
             "pageFaults = 64 samples = 1",
         }) {
        EXPECT_TRUE(contains(text, part)) << part;
    }
    // Only an event that has no standard twin has a stack for tools to add up.
    EXPECT_THAT(text, ContainsRegex("perfjava.AllocTrack \\{[^}]* sampledStack = "));
    EXPECT_THAT(text, ContainsRegex("perfjava.OffcpuTrack \\{[^}]* stackTrace = "));
    EXPECT_THAT(text, ContainsRegex("jdk.JavaMonitorEnter \\{[^}]* duration = 4.0+ ms"));
    EXPECT_THAT(text, ContainsRegex("jdk.MethodTrace \\{[^}]* duration = 52.0+ ms"));
    EXPECT_THAT(text, ContainsRegex("average = 6.0+ ms maximum = 52.0+ ms"));
}

TEST_P(JfrTool, ReadsAnyNames) {
    using enum FrameKind;
    TrackMaker make;
    make.begin("1st \xff/événement:u", {{"native", "\xfe"}, {"stackTrace", "bytes"}, {"", "samples", 2}});
    const StackId stack = make.named(make.java(make.java(empty_stack, "a/\xc3", "b\n", "(L"), "[", "c"),
                                     "\xed\xa0\x80", native, "[x");
    make.add({stack, make.thread(-1, "t\xff")}, {1, 2, 3, 4, 5});
    make.add({}, {1, 2, 3, 4, 5});
    make.begin("1st événement u");
    make.add({stack}, {6, 7});
    make.begin("alloc", {}, Detail::totals);
    make.add({make.with_class(empty_stack, "[L\x80;")}, {8, 1});
    make.add({make.with_class(stack, "[")}, {8, 1});
    const TempFolder folder;
    const std::string text = jfr_says(jdk(), {"print", written_as_jfr(make.spelled(), folder)});
    EXPECT_THAT(text, AllOf(HasSubstr(R"(.\xed\xa0\x80() line: 0 .[.c(j) line: 0 a.\xc3.b\x0a() line: 0 ])"),
                            HasSubstr(R"("t\xff" (osThreadId = 0))"), HasSubstr(R"(objectClass = \x80[])"),
                            HasSubstr("native = 1 stackTrace2 = 2 bytes"),
                            HasSubstr("perfjava.Unnamed1stVNementUTrack2 {")));
}

TEST(JfrToolOfOneJdk, CountsAnEventForEachSampleAndWait) {
    const TempFolder folder;
    auto counts = event_counts(default_jdk(), written_as_jfr(tracks_of_every_kind(), folder));
    EXPECT_EQ(std::erase_if(counts, [](const auto& count) { return count.first.starts_with("perfjava."); }),
              15);
    const std::map<std::string, uint64_t> expected{{"jdk.ExecutionSample", 7},
                                                   {"profiler.WallClockSample", 2},
                                                   {"jdk.ObjectAllocationSample", 2},
                                                   {"jdk.OldObjectSample", 1},
                                                   {"profiler.LiveObject", 1},
                                                   {"profiler.Malloc", 2},
                                                   {"profiler.Free", 1},
                                                   {"jdk.JavaMonitorEnter", 3},
                                                   {"jdk.ThreadPark", 2},
                                                   {"jdk.JavaExceptionThrow", 2},
                                                   {"jdk.MethodTrace", 1},
                                                   {"jdk.MethodTiming", 1},
                                                   {"jdk.CPUTimeSample", 1},
                                                   {"jdk.NativeMethodSample", 2},
                                                   {"jdk.ThreadSleep", 1},
                                                   {"jdk.JavaMonitorWait", 1},
                                                   {"jdk.SocketRead", 1},
                                                   {"jdk.SocketWrite", 1},
                                                   {"jdk.FileRead", 1},
                                                   {"jdk.FileWrite", 1},
                                                   {"jdk.FileForce", 1},
                                                   {"jdk.VirtualThreadPinned", 1},
                                                   {"jdk.GCPhasePause", 1},
                                                   {"jdk.JVMInformation", 1},
                                                   {"jdk.ActiveSetting", 4}};
    EXPECT_EQ(counts, expected);
}

TEST(JfrToolOfOneJdk, FindsOldObjectsBesideAllocations) {
    TrackMaker make;
    const StackId stack = make.with_class(make.java(empty_stack, "Shop", "main"), "[J");
    make.begin("alloc");
    make.add({stack, 0, 51s}, {64, 1});
    make.begin("live");
    make.add({.stack = stack, .time = 51s, .age = Age{2000}}, {0, 1});
    const TempFolder folder;
    auto counts = event_counts(default_jdk(), written_as_jfr(make.spelled(), folder));
    EXPECT_EQ(counts["jdk.ObjectAllocationSample"], 1);
    EXPECT_EQ(counts["jdk.OldObjectSample"], 1);
}

TEST(JfrToolOfOneJdk, HasKindsAndBytecodeIndexesInItsJson) {
    const TempFolder folder;
    const std::string json =
        jfr_says(default_jdk(), {"print", "--json", written_as_jfr(tracks_of_every_kind(), folder)});
    for (const char* part :
         {R"("lineNumber": 5, "bytecodeIndex": 17, "type": "Interpreted")",
          R"("lineNumber": 20, "bytecodeIndex": -1, "type": "JIT compiled")",
          R"("lineNumber": 7, "bytecodeIndex": -1, "type": "Inlined")", R"("type": "Kernel")",
          R"("type": "Native")", R"("truncated": true)", R"("virtual": true)"}) {
        EXPECT_TRUE(contains(json, part)) << part;
    }
}

TEST(JfrToolOfOneJdk, FindsStacksThatFillSeveralRecords) {
    TrackMaker make;
    make.begin("cpu");
    StackId stack = empty_stack;
    for (int depth = 1; depth <= 1000; ++depth) {
        stack =
            make.java(stack, "Deep", "call", "()V", {.kind = FrameKind::compiled, .line = uint32_t(depth)});
        make.add({stack, 0, 50s}, {1, 1'000'000});
    }
    const TempFolder folder;
    const std::string path = written_as_jfr(make.spelled(), folder);
    ASSERT_GT(read_file(path).size(), 3 << 20);
    const std::string text = jfr_says(default_jdk(), {"print", "--stack-depth", "1", path});
    for (int depth = 1; depth <= 1000; ++depth) {
        ASSERT_TRUE(contains(text, fmt::format("[ Deep.call() line: {} ", depth))) << depth;
    }
    // Samples of one period need no type of our own.
    EXPECT_FALSE(contains(text, "perfjava."));
}

JDK_SUITE(JfrView, 21, 25, 27);

TEST_P(JfrView, RanksTheHotMethods) {
    const TempFolder folder;
    EXPECT_THAT(
        jfr_says(jdk(), {"view", "hot-methods", written_as_jfr(tracks_of_every_kind(), folder)}),
        HasSubstr("com.shop.Price.größe() 4 57.14% com.shop.Cart.add() 2 28.57% .vfs_write(k) 1 14.29%"));
}

TEST(JfrViewOfOneJdk, ShowsTheOtherTracks) {
    NEED_JDK(25);
    const TempFolder folder;
    const std::string text = jfr_says(*find_jdk(25), {"view", "--width", "150", "all-views",
                                                      written_as_jfr(tracks_of_every_kind(), folder)});
    for (const char* part :
         {"byte[] 75.00% java.lang.String[][] 25.00%",
          "com.shop.Cart.total(int) 75.00% com.shop.Price.größe() 25.00%",
          "com.shop.Cart.total(int) 3 4.00 ms 4.00 ms", "java.io.IOException 2", "Total Pause Time: 12.0 ms",
          "com.shop.Cart.total(int) 1 25.0 ms 25.0 ms", "22:13:20 com.shop.Cart.total(int) 3.00 s",
          "com.shop.Cart.total(int) com.shop.Shop.main(String[]) 1"}) {
        EXPECT_TRUE(contains(text, part)) << part;
    }
}

TEST(JfrOfFoldedStacks, HasTheirSumRounded) {
    const TempFolder folder;
    const Finished run =
        run_perf_java({"report", "-", "-o", folder / "x.jfr"}, "a;b 1000.4\na;c 0.4\na;d 0.4\n");
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_EQ(event_counts(default_jdk(), folder / "x.jfr")["jdk.ExecutionSample"], 1001);
}

TEST(JfrOfARecording, HasTheSamplesOfTheOtherOutputs) {
    const TempFolder folder;
    const Finished run =
        run_perf_java(Words{"record", "-F", "499", "-o", folder / "x.jfr", "-o", folder / "x.folded", "--"} +
                      java_command(default_jdk(), {"-Dpassword=hunter2", "Split", "1"}));
    ASSERT_EQ(run.status, 0) << run.err;
    const Folded stacks{read_file(folder / "x.folded")};
    ASSERT_GT(stacks.count("Split.main"), 0);
    EXPECT_EQ(event_counts(default_jdk(), folder / "x.jfr")["jdk.ExecutionSample"], stacks.total());
    EXPECT_THAT(jfr_says(default_jdk(), {"print", "--stack-depth", "64", folder / "x.jfr"}),
                ContainsRegex("Split.main\\(String\\[\\]\\) line: [1-9]"));
    EXPECT_FALSE(contains(read_file(folder / "x.jfr"), "hunter2"));
}

}  // namespace
}  // namespace perf_java::test

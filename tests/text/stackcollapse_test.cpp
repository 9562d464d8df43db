#include <filesystem>

#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// Checks each NAME.FLAG.folded against NAME.txt, and each NAME.folded against NAME.dtrace. Gives their
/// number.
int check_folding_cases(const std::string& folder) {
    int count = 0;
    for (const std::filesystem::path& expected : std::filesystem::directory_iterator{folder}) {
        if (expected.extension() != ".folded") {
            continue;
        }
        std::filesystem::path input = expected.parent_path() / expected.stem();
        const std::string flag = input.extension();
        const Words arguments = flag.empty() ? Words{input.replace_extension(".dtrace")}
                                             : Words{"--" + flag.substr(1), input.replace_extension(".txt")};
        const Finished finished = run_perf_java(Words{"stackcollapse"} + arguments);
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_TRUE(finished.out == read_file(expected)) << expected;
        EXPECT_THAT(finished.err, Not(HasSubstr("bad line"))) << expected;
        ++count;
    }
    return count;
}

TEST(Stackcollapse, FoldsTheCasesThatTheScriptGetsWrong) {
    EXPECT_EQ(check_folding_cases(in_checkout("tests/text/cases")), 9);
}

TEST(Stackcollapse, FoldsTheOutsideCorpusByteForByte) {
    const std::string folder = in_checkout("../shared/folding");
    if (!std::filesystem::exists(folder)) {
        GTEST_SKIP() << folder << " is absent";
    }
    EXPECT_GT(check_folding_cases(folder + "/cases"), 0);
    EXPECT_GT(check_folding_cases(folder + "/corpus"), 0);
}

constexpr const char* one_sample =
    "VM Thread 40/41 [003] 5.000001:        250 cycles:u: \n"
    "\tffffffff81000130 schedule+0x7 ([kernel.kallsyms])\n"
    "\t            1a2b [unknown] (/usr/lib/libz.so.1)\n"
    "\t    7f3a10002000 La/B;::c->La/D;::e+0x2c (/tmp/perf-40.map)\n"
    "\t              17 [unknown] ([unknown])\n\n";

TEST(Stackcollapse, HasEachFlagOfTheScript) {
    const std::pair<Words, const char*> cases[] = {
        {{}, "VM_Thread;[unknown];a/B:::c;a/D:::e_[i];[libz.so.1];schedule 250\n"},
        {{"--pid"}, "VM_Thread-40;[unknown];a/B:::c;a/D:::e_[i];[libz.so.1];schedule 250\n"},
        {{"-tid"}, "VM_Thread-40/41;[unknown];a/B:::c;a/D:::e_[i];[libz.so.1];schedule 250\n"},
        {{"--kern"}, "VM_Thread;[unknown];a/B:::c;a/D:::e_[i];[libz.so.1];schedule_[k] 250\n"},
        {{"--jit"}, "VM_Thread;[unknown];a/B:::c_[j];a/D:::e_[i];[libz.so.1];schedule 250\n"},
        {{"--all", "--samples"}, "VM_Thread;[unknown];a/B:::c_[j];a/D:::e_[i];[libz.so.1];schedule_[k] 1\n"},
        {{"--addrs"}, "VM_Thread;[unknown <17>];a/B:::c;a/D:::e_[i];[libz.so.1 <1a2b>];schedule 250\n"},
    };
    for (const auto& [flags, expected] : cases) {
        EXPECT_EQ(output_of(Words{"stackcollapse"} + flags, one_sample), expected);
    }
    EXPECT_THAT(output_of({"stackcollapse", "--tid"}, replaced(one_sample, "40/41", "41")),
                StartsWith("VM_Thread-?/41;"));
    EXPECT_THAT(misuse_of({"stackcollapse", "--frobnicate"}), HasSubstr("--frobnicate"));
}

TEST(Stackcollapse, ReadsAnyUsualListOfFields) {
    const std::string rows = "\n\t    7f20 leaf+0x1 (/bin/app)\n\t    7f10 root+0x2 (/bin/app)\n\n";
    const std::pair<const char*, const char*> cases[] = {
        {"my app 2    41 5.000001:          7 cpu-clock: ", "my_app_2;root;leaf 14\n"},
        {"my app 2    40/41    [001] 5.000000001: cpu-clock:pppH: ", "my_app_2;root;leaf 2\n"},
        {"my app 2    41 U     5.000001:          7 ", "my_app_2;root;leaf 14\n"},
        {"my app 2    41 cpu-clock: ", "my_app_2;root;leaf 2\n"},
        {"my app 2    40/41 ", "my_app_2;root;leaf 2\n"},
        {"my app 2 ", "my_app_2;root;leaf 2\n"},
        {"app ", "app;root;leaf 2\n"},
        {"   41 5.000001: ", "root;leaf 2\n"},
        {"", "root;leaf 2\n"},
    };
    for (const auto& [heading, expected] : cases) {
        const std::string text = repeated(heading + rows, 2);
        EXPECT_EQ(output_of({"stackcollapse"}, text), expected) << heading;
        EXPECT_EQ(output_of({"stackcollapse"}, replaced(text, " (/bin/app)", "")), expected) << heading;
    }
}

TEST(Stackcollapse, EachLineIsASampleWithoutCallGraphs) {
    for (const char* heading : {"", " 5536 ", "             app ", "             app    1001001 "}) {
        const std::string text = heading + std::string{" ffffffff816adfbd schedule (/a)\n"} + heading +
                                 "     55d0c0de1234 main (/a)\n";
        EXPECT_EQ(folded_report(text + text), "main 2\nschedule 2\n") << heading;
        EXPECT_EQ(folded_report(replaced(text, " (/a)", "")), "main 1\nschedule 1\n") << heading;
    }
}

TEST(Stackcollapse, KeepsOneEventAndNamesTheOthers) {
    const std::string text = read_file(in_checkout("tests/text/cases/two-tracepoints.txt"));
    EXPECT_THAT(
        run_perf_java({"stackcollapse"}, text).err,
        HasSubstr("Kept the first event, syscalls:sys_enter_read, and dropped syscalls:sys_enter_write"));
    EXPECT_EQ(output_of({"stackcollapse", "--event-filter=syscalls:sys_enter_write"}, text),
              "java;com/shop/Feed:::push 1\n");
    EXPECT_EQ(folded_report(text, {"-e", "syscalls:sys_enter_write"}), "com.shop.Feed.push 1\n");
    EXPECT_THAT(refusal_of({"report", "-e", "cycles"}, text),
                AllOf(HasSubstr("no samples of the event 'cycles'"), HasSubstr("syscalls:sys_enter_read")));
}

TEST(Stackcollapse, AddsSourceRowsOnlyWhenAsked) {
    const std::string text =
        "app 41 5.000001: cycles: \n\t    7f20 leaf+0x1 (/bin/app)\n  leaf.c:12\n"
        "\t    7f10 root+0x2 (/bin/app)\n  root.c:3\n\n";
    EXPECT_EQ(output_of({"stackcollapse"}, text), "app;root;leaf 1\n");
    EXPECT_EQ(output_of({"stackcollapse", "--srcline"}, text), "app;root:root.c:3;leaf:leaf.c:12 1\n");
}

TEST(Stackcollapse, ExpandsInlinedNativeCalls) {
    const InputFiles files;
    const std::string source = files.add("app.c",
                                         "static inline __attribute__((always_inline)) void inner(void) {\n"
                                         "    __asm__ volatile(\".globl spot; spot: nop\");\n"
                                         "}\n"
                                         "void outer(void) { inner(); }\n");
    const std::string library = files / "app.so";
    ASSERT_EQ(run_program({"cc", "-g", "-shared", "-nostdlib", "-o", library, source}).status, 0);
    const std::string symbols = run_program({"nm", library}).out;
    const std::string address = symbols.substr(symbols.find(" T spot") - 16, 16);
    const std::string text = "app 41 5.000001: cycles: \n\t" + address + " outer+0x4 (" + library + ")\n";
    EXPECT_EQ(output_of({"stackcollapse", "--inline"}, text), "app;outer;inner 1\n");
    EXPECT_EQ(output_of({"stackcollapse", "--inline", "--context"}, text),
              "app;outer:app.c:4;inner:app.c:2 1\n");
}

TEST(Stackcollapse, NamesDtracesAddressesFromAMap) {
    const InputFiles files;
    const std::string map =
        files.add("perf-1.map", "1008 8 Stale\n1000 10 La/B;::c->La/D;::e\r\n0x1010 0x8 Interpreter\n");
    const std::string text =
        "\n  libc.so.1`Lookup+0x4\n  0x100f\n  0x1010\n  0x1018\n  libjvm.so`Thread::run(int)+0x1f\n    7\n";
    EXPECT_EQ(output_of({"stackcollapse", "--map", map}, text),
              "libjvm.so`Thread::run;0x1018;Interpreter;a/B:::c;a/D:::e_[i];libc.so.1`Lookup 7\n");
    EXPECT_EQ(folded_report(text, {"--map", map}),
              "libjvm.so`Thread::run;0x1018;Interpreter;a.B.c;a.D.e;libc.so.1`Lookup 7\n");
    EXPECT_THAT(output_of({"report", "--map", map}, text), HasSubstr("frames without a name: 7."));
    EXPECT_THAT(refusal_of({"stackcollapse", "--map", files.add("notes", "hello\n")}, text),
                HasSubstr("is no perf map"));
}

TEST(Stackcollapse, AddsUpSeveralFiles) {
    const InputFiles files;
    EXPECT_THAT(
        output_of({"stackcollapse", files.add("a", one_sample), "-", files.add("b", gzipped(one_sample))},
                  one_sample),
        testing::EndsWith(";schedule 750\n"));
}

}  // namespace
}  // namespace perf_java::test

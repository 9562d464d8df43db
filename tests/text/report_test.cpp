#include <filesystem>

#include "formats/format.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

std::string shop_view(const Words& flags) {
    return output_of(Words{"report"} + flags, shop_text());
}

std::string shop_stacks(const Words& flags) {
    return folded_report(shop_text(), flags);
}

TEST(Report, FoldsWithReadableNames) {
    EXPECT_EQ(
        shop_stacks({"--annotate", "--threads"}),
        "GC Thread#0;G1ParScanThreadState::trim_queue 1\n"
        "main;com.shop.Shop.main_[j] 1\n"
        "main;com.shop.Shop.main_[j];clock_gettime 1\n"
        "main;com.shop.Shop.main_[j];clock_gettime;do_syscall_64_[k] 1\n"
        "main;com.shop.Shop.main_[j];com.shop.Cart.total_[j];com.shop.Item.price_[i] 3\n"
        "pool-1-thread-1;com.shop.Shop$$Lambda.run_[j];com.shop.Cart.total_[j];com.shop.Item.price_[i] 2\n"
        "pool-1-thread-2;com.shop.Shop$$Lambda.run_[j] 1\n");
}

TEST(Report, SpellsEveryKindOfMapTheSameWay) {
    const std::pair<const char*, const char*> cases[] = {
        {"Lcom/ex/F;::root", "com.ex.F.root_[j]"},
        {"LF;::root(Ljava/lang/String;)[LF;", "F.root_[j]"},
        {"com.ex.F::root(J)J(F.java:8)_[j]", "com.ex.F.root_[j]"},
        {"Lcom/ex/F;::leaf in Lcom/ex/F;::root", "com.ex.F.root_[j];com.ex.F.leaf_[i]"},
        {"Lcom/ex/F;::root(LA;)LB;;Lcom/ex/F;::leaf()V", "com.ex.F.root_[j];com.ex.F.leaf_[i]"},
        {"long com.ex.F.root(long, int[])", "com.ex.F.root_[j]"},
        {"Lcom/ex/F$$Lambda$7/1831932724;::run", "com.ex.F$$Lambda.run_[j]"},
        {"Lcom/ex/F$$Lambda.0x00007f1c4c000a00;::run", "com.ex.F$$Lambda.run_[j]"},
        {"Ljava/lang/invoke/LambdaForm$MH.0x0000000800c0c400;::invoke",
         "java.lang.invoke.LambdaForm$MH.invoke_[j]"},
        {"Lcom/ex/F$1;::lambda$run$0", "com.ex.F$1.lambda$run$0_[j]"},
        {"Interpreter", "Interpreter_[0]"},
        {"itable stub", "itable stub"},
    };
    for (const auto& [symbol, name] : cases) {
        EXPECT_EQ(
            folded_report(std::string{"a 1 1.000000: cycles:\n\t1 "} + symbol + "+0x1 (/tmp/perf-1.map)\n",
                          {"--annotate"}),
            std::string{name} + " 1\n");
    }
}

TEST(Report, MakesFoldedNamesReadableToo) {
    EXPECT_EQ(folded_report("Lcom/ex/F:::a;com/ex/G.b_[j];f@@GLIBC_2.17;g@GLIBC_2.2.5;h@plt;Cart@1b6d 1\n"),
              "com.ex.F.a;com.ex.G.b;f;g;h@plt;Cart@1b6d 1\n");
}

TEST(Report, WritesSeveralOutputsFromOneReading) {
    const TempFolder folder;
    EXPECT_THAT(shop_view({"-o", folder / "a.svg", "-o", folder / "a.collapsed", "--view=hot"}),
                HasSubstr("price"));
    EXPECT_EQ(read_file(folder / "a.collapsed"), shop_stacks({}));
    EXPECT_EQ(xpath_of(read_file(folder / "a.svg"), "string(//*[@id='subtitle'])"),
              "10 samples of cpu-clock in 9.00 s");
    EXPECT_THAT(shop_view({"--format=svg", "--metric=cpu"}),
                HasSubstr("com.shop.Shop.main (60.0 ms, 60.00%)"));
}

TEST(Report, LeavesEarlierFilesAloneWhenItFails) {
    const InputFiles files;
    const std::string old = files.add("old.folded", "a 1\n");
    refusal_of({"report", "-o", old}, "nonsense\n");
    refusal_of({"report", "-o", old, "--include=absent"}, shop_text());
    EXPECT_THAT(misuse_of({"report", old, "-o", old}), HasSubstr("both an input and an output"));
    EXPECT_THAT(refusal_of({"report", old, "-o", files / "no/such.svg"}), HasSubstr("Cannot write"));
    EXPECT_THAT(refusal_of({"report", old, "-o", "/dev/full", "--format=svg"}), HasSubstr("No space left"));
    EXPECT_EQ(read_file(old), "a 1\n");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{files.path()}, {}), 1);
}

TEST(Report, RefusesWrongUsageBeforeItReads) {
    const std::pair<Words, const char*> cases[] = {
        {{"-o", "x.png"}, "does not say which format"},
        {{"--format=png"}, "There is no format 'png'"},
        {{"--format=data"}, "Only `perf-java record`"},
        {{"--view=pie"}, "There is no view 'pie'"},
        {{"--view=hot", "--format=svg"}, "--view is for text"},
        {{"--limit=-1"}, "out of range"},
        {{"--include=a("}, "--include 'a(' is not a regular expression"},
        {{"--exclude=*"}, "--exclude '*' is not"},
        {{"--thread=["}, "--thread '[' is not"},
        {{"--method=("}, "--method '(' is not"},
        {{"--from=soon"}, "--from cannot take 'soon'"},
        {{"--from=2", "--to=1"}, "--to is not later than --from"},
    };
    for (const auto& [flags, cause] : cases) {
        EXPECT_THAT(misuse_of(Words{"report", "/no/such/file"} + flags), HasSubstr(cause));
    }
}

TEST(Filters, KeepAndDropStacksByTheirFrames) {
    EXPECT_EQ(shop_stacks({"--include=^clock", "--include=G1", "--exclude=syscall"}),
              "G1ParScanThreadState::trim_queue 1\ncom.shop.Shop.main;clock_gettime 1\n");
    EXPECT_EQ(shop_stacks({"--include", R"(Lambda\.run)", "--exclude=Cart", "--raw-names"}),
              "com.shop.Shop$$Lambda$14/0x0000000800c03000.run 1\n");
}

TEST(Filters, FoldInlinedCodeWithTheMethodThatHoldsIt) {
    EXPECT_EQ(folded_report("Shop.check;java.Pattern.atom;[inlined code] 5\nShop.sum;[inlined code] 2\n",
                            {"--fold=^java"}),
              "Shop.check 5\nShop.sum;[inlined code] 2\n");
}

TEST(Filters, ChooseAndGroupThreads) {
    EXPECT_EQ(shop_stacks({"--thread=43", "--thread=^GC"}),
              "G1ParScanThreadState::trim_queue 1\ncom.shop.Shop$$Lambda.run 1\n");
    EXPECT_EQ(shop_stacks({"--thread=pool", "--threads", "--group-threads"}),
              "pool-1-thread-*;com.shop.Shop$$Lambda.run 1\n"
              "pool-1-thread-*;com.shop.Shop$$Lambda.run;com.shop.Cart.total;com.shop.Item.price 2\n");
}

TEST(Filters, KeepAHalfOpenRangeOfTime) {
    EXPECT_EQ(shop_stacks({"--from=3", "--to=4000ms"}), "com.shop.Shop.main;clock_gettime 1\n");
    EXPECT_EQ(shop_stacks({"--from=8.5"}), "com.shop.Shop.main 1\n");
    EXPECT_THAT(shop_view({"--from=2", "--to=5"}),
                HasSubstr("Duration  3.00 s\nTotal     3 samples, 30.0 ms cpu\n"));
}

TEST(Filters, SayWhichOneLeftNothing) {
    const std::pair<Words, const char*> cases[] = {
        {{"--include=absent"}, "--include 'absent' leaves no samples\n"},
        {{"--exclude=."}, "--exclude '.' leaves no samples\n"},
        {{"--thread=99"}, "--thread '99' leaves no samples\n"},
        {{"--thread=GC", "--include=Cart"}, "--include 'Cart' leaves no samples after the other filters"},
        {{"--from=1m"}, "which lasts 9.000 s"},
        {{"--metric=bytes"}, "one of samples, cpu"},
        {{"--method=absent"}, "--method 'absent' matches no method"},
        {{"--view=sites"}, "needs a profile of allocations"},
    };
    for (const auto& [flags, cause] : cases) {
        EXPECT_THAT(refusal_of(Words{"report"} + flags, shop_text()), HasSubstr(cause));
    }
}

TEST(Filters, SayWhatFoldedTextLacks) {
    EXPECT_THAT(refusal_of({"report", "--to=1"}, "a 1\n"), HasSubstr("this input has no times"));
    EXPECT_THAT(refusal_of({"report", "--thread=a"}, "a 1\n"), HasSubstr("This input has no threads"));
    EXPECT_THAT(refusal_of({"report", "--view=threads"}, "a 1\n"), HasSubstr("This input has no threads"));
    EXPECT_THAT(refusal_of({"report", "--view=lines"}, "a 1\n"), HasSubstr("This input has no source lines"));
    EXPECT_THAT(output_of({"report"}, "a 1\n"), HasSubstr("does not say which frames are Java"));
}

TEST(Merging, AddsUpInputsOfAnyFormat) {
    const InputFiles files;
    const std::string text = files.add("a.txt", shop_text());
    const std::string other_run =
        files.add("b", gzipped("com.shop.Shop$$Lambda$9/0x0000000800c09999.run 0.5\n"));
    EXPECT_EQ(folded_report("", {text, other_run, text, "--include=Lambda", "--exclude=Cart"}),
              "com.shop.Shop$$Lambda.run 2.5\n");
}

TEST(Merging, PutsALaterRecordingAfterAnEarlierOne) {
    const InputFiles files;
    const std::string later =
        files.add("b", replaced(replaced(shop_text(), "] 10", "] 50"), "trim", "drain"));
    EXPECT_EQ(folded_report("", {files.add("a", shop_text()), later, "--thread=GC", "--from=10"}),
              "G1ParScanThreadState::drain_queue 1\n");
}

TEST(Merging, WeighsDifferentRatesByTime) {
    const InputFiles files;
    const auto saved = [&](const std::string& method, uint64_t rate, uint64_t samples) {
        Profile profile{{{"samples", "samples"}, {"cpu", "nanoseconds"}}};
        profile.info = {.event = "cpu", .frequency_hz = static_cast<double>(rate)};
        profile.add({profile.push(empty_stack, profile.intern_frame(method, FrameKind::label))},
                    std::array{samples, samples * 1'000'000'000 / rate});
        write_profile(profile, output_for(files / (method + ".pb.gz")));
        return files / (method + ".pb.gz");
    };
    const Words inputs{saved("pay", 100, 100), saved("ship", 1'000, 2'000)};
    const std::string by_time = "pay 1000000000\nship 2000000000\n";
    EXPECT_EQ(folded_report("", inputs), by_time);
    EXPECT_EQ(folded_report("", inputs + Words{"--metric=cpu"}), by_time);
    EXPECT_EQ(folded_report("", inputs + Words{"--metric=samples"}), "pay 100\nship 2000\n");
    EXPECT_EQ(folded_report("", {inputs[0], inputs[0]}), "pay 200\n");

    run_perf_java(Words{"report", "-o", files / "sum.pb.gz"} + inputs);
    EXPECT_EQ(folded_report("", {inputs[0], files / "sum.pb.gz"}), "pay 2000000000\nship 2000000000\n");
    EXPECT_THAT(run_perf_java(Words{"report", files.add("folded", "pay 1\n")} + inputs).err,
                HasSubstr("one does not give its rate"));
}

TEST(Merging, DoesNotAddAllocatedBytesToThoseInUse) {
    const TempFolder folder;
    const auto saved = [&](const std::string& name, const std::vector<Metric>& metrics) {
        Profile profile{metrics};
        profile.add({profile.push(empty_stack, profile.intern_frame("byte[]", FrameKind::label))},
                    std::vector<uint64_t>(metrics.size(), 64));
        write_profile(profile, output_for(folder / name));
        return folder / name;
    };
    const Words paths{saved("live.pb.gz", {{"inuse_space", "bytes"}, {"alloc_space", "bytes"}}),
                      saved("all.pb.gz", {{"alloc_space", "bytes"}})};
    EXPECT_THAT(refusal_of(Words{"report"} + paths), HasSubstr("live.pb.gz has inuse_space, and "));
    EXPECT_THAT(refusal_of(Words{"diff"} + paths), HasSubstr("Cannot compare different metrics"));
    EXPECT_THAT(output_of(Words{"diff", "--metric=alloc_space"} + paths), HasSubstr("By self: none"));
}

TEST(Merging, RefusesDifferentUnits) {
    const InputFiles files;
    const Words paths{files.add("cpu", shop_text()),
                      files.add("faults", replaced(shop_text(), "cpu-clock", "page-faults"))};
    EXPECT_THAT(refusal_of(Words{"report"} + paths),
                AllOf(HasSubstr("Cannot merge different units"), HasSubstr("cpu counts samples of cpu-clock"),
                      HasSubstr("faults counts events of page-faults")));
    EXPECT_THAT(refusal_of(Words{"diff"} + paths), HasSubstr("Cannot compare different units"));
}

}  // namespace
}  // namespace perf_java::test

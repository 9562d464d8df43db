#include <gmock/gmock.h>
#include <sys/inotify.h>

#include <csignal>
#include <filesystem>

#include "os/folder_entries.h"
#include "os/text.h"
#include "tests/end_to_end/hprof_heap/heap_file.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::StartsWith;

JDK_SUITE(HprofHeapDump, 11, 17, 21, 25, 27);

TEST_P(HprofHeapDump, HasEachReferenceAndAllocationTrace) {
    const AllocatorRun run;
    EXPECT_EQ(run.run(jdk(), "depth=2,cutoff=0", {"-Xcheck:jni", "Allocator", "tree", "drop"}), "");
    EXPECT_THAT(folder_entries(run.path()), ElementsAre("profile"));
    const HeapText text{run.file};
    const auto innermost = [&](const DumpedObject& object) { return text.traces.at(object.trace).at(0); };

    const DumpedObject& program = text.dumped_class("Allocator");
    EXPECT_THAT(text.objects.at(program.references.at("super")).details, HasSubstr("name=java.lang.Object,"));
    const std::string& tree_id = program.references.at("static tree");
    const DumpedObject& tree = text.objects.at(tree_id);
    const DumpedObject& left = text.objects.at(tree.references.at("left"));
    const DumpedObject& right = text.objects.at(tree.references.at("right"));
    EXPECT_THAT(tree.details, HasSubstr("class=Allocator$Tree@"));
    EXPECT_THAT(left.references, testing::IsEmpty());
    EXPECT_THAT(right.details, HasSubstr("nelems=3, elem type=java.lang.Object[]@"));
    EXPECT_THAT(right.references, ElementsAre(Pair("[1]", tree.references.at("left")), testing::Key("[2]")));
    EXPECT_THAT(text.objects.at(right.references.at("[2]")).details,
                HasSubstr("nelems=9, elem type=byte[])"));
    const DumpedObject& large = text.objects.at(program.references.at("static large"));
    EXPECT_THAT(text.objects.at(large.references.at("[199999]")).details, StartsWith("(sz=1600016, "));

    EXPECT_EQ(innermost(tree), "Allocator.plant(Allocator.java:85)");
    EXPECT_EQ(innermost(left), "Allocator.plant(Allocator.java:86)");
    EXPECT_EQ(innermost(right), "Allocator.plant(Allocator.java:87)");
    EXPECT_THAT(tree.details,
                StartsWith("(sz=" + std::to_string(text.rows_of("Allocator$Tree").at(0).bytes.live) + ", "));
    EXPECT_EQ(text.dumped_instances_of("Allocator$Dropped"), 0);

    EXPECT_FALSE(text.roots.contains(tree_id));
    EXPECT_THAT(text.roots, testing::Contains(Pair(testing::_, StartsWith("(kind=<thread>, id=2000"))));
    EXPECT_TRUE(std::ranges::all_of(
        text.objects, [&](const auto& entry) { return text.traces.contains(entry.second.trace); }));
}

class HprofCollector : public testing::TestWithParam<std::tuple<int, std::string>> {
protected:
    void SetUp() override { NEED_JDK(std::get<0>(GetParam())); }

    static Jdk jdk() { return *find_jdk(std::get<0>(GetParam())); }
    static Words flags() { return {"-XX:+Use" + std::get<1>(GetParam()) + "GC", "-Xmx32m"}; }
};

INSTANTIATE_TEST_SUITE_P(Each, HprofCollector,
                         testing::Combine(testing::Values(17, 27),
                                          testing::Values("G1", "Serial", "Parallel", "Z", "Shenandoah")),
                         [](const auto& test) {
                             return std::get<1>(test.param) + "_" + std::to_string(std::get<0>(test.param));
                         });

TEST_P(HprofCollector, TellsLiveFromDeadOnSigquitAndAtExit) {
    const AllocatorRun run;
    run.run_with_signal(jdk(), "heap=all,depth=1,cutoff=0",
                        flags() + Words{"Allocator", "tree", "drop", "wait", "tree", "drop"});
    HeapText text{run.file};
    ASSERT_EQ(text.sites.size(), 2);
    ASSERT_EQ(text.heap_dumps, 2);

    EXPECT_EQ(text.objects_of("Allocator$Tree"), (LiveOf{2, 4}));
    EXPECT_EQ(text.objects_of("Allocator$Dropped"), (LiveOf{0, 40'000}));
    EXPECT_EQ(text.dumped_instances_of("Allocator$Tree"), 2);
    EXPECT_EQ(text.dumped_instances_of("Allocator$Dropped"), 0);
    const DumpedObject& tree = text.objects.at(text.dumped_class("Allocator").references.at("static tree"));
    EXPECT_THAT(text.traces.at(tree.trace), ElementsAre(StartsWith("Allocator.plant(")));

    text.sites.pop_back();
    EXPECT_EQ(text.objects_of("Allocator$Tree"), (LiveOf{2, 2}));
    EXPECT_EQ(text.objects_of("Allocator$Dropped"), (LiveOf{0, 20'000}));
}

TEST(HprofHeapFile, IsForItsOwnerAlone) {
    const AllocatorRun run;
    const auto mode_after = [&](const std::string& options) {
        run_program(Words{"sh", "-c", R"(umask 022; exec "$@")", "sh"} +
                    run.command(default_jdk(), options, {"-version"}));
        return run_program({"stat", "-c%a", run.file}).out;
    };
    EXPECT_EQ(mode_after("cpu=samples"), "644\n");
    EXPECT_EQ(mode_after("heap=dump,format=b"), "600\n");
}

TEST(HprofHeapTrouble, AFullHeapIsDumped) {
    for (const char* collector : {"-XX:+UseG1GC", "-XX:+UseZGC"}) {
        const AllocatorRun run;
        run.run(default_jdk(), "heap=all", {collector, "-Xmx16m", "Allocator", "fill"});
        const HeapText text{run.file};

        EXPECT_TRUE(text.dumped_class("Allocator").references.contains("static ballast")) << collector;
        EXPECT_THAT(text.traces.at(text.sites.at(0).at(0).trace).at(0), StartsWith("Allocator.fillHeap("));
    }
}

TEST(HprofHeapTrouble, AnExitInTheMiddleOfACollectionDoesNotHang) {
    for (const char* collector : {"-XX:+UseZGC", "-XX:+UseShenandoahGC"}) {
        const AllocatorRun run;
        Background jvm{
            run.command(default_jdk(), "heap=sites",
                        {collector, "-Xlog:gc*", "Allocator", "keep", "keep", "keep", "keep", "wait"})};
        jvm.wait_for_output("ready");
        jvm.child().signal(SIGQUIT);
        jvm.wait_for_output("GC(0)");
        jvm.type("\n");

        ASSERT_EQ(jvm.child().wait_for(std::chrono::seconds{90}), 0) << collector;
        EXPECT_EQ(HeapText{run.file}.objects_of("Allocator$Kept"), (LiveOf{200'000, 200'000}));
    }
}

TEST(HprofHeapTrouble, ADumpThatCannotBeWrittenLeavesTheRestOfTheFile) {
    const AllocatorRun run;
    const Finished finished = run_program(Words{"prlimit", "--fsize=1000000"} +
                                          run.command(default_jdk(), "heap=all", {"Allocator", "keep"}));

    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, HasSubstr("The heap dump is left out: the JVM could not write in "));
    EXPECT_THAT(folder_entries(run.path()), ElementsAre("profile"));
    const HeapText text{run.file};
    EXPECT_EQ(text.heap_dumps, 0);
    EXPECT_EQ(text.objects_of("Allocator$Kept"), (LiveOf{50'000, 50'000}));
}

TEST(HprofHeapTrouble, AKilledJvmLeavesNoTemporaryFile) {
    const AllocatorRun run;
    Background jvm{run.command(default_jdk(), "heap=dump", {"Allocator", "keep", "keep", "wait"})};
    jvm.wait_for_output("ready");
    const Fd changes{inotify_init1(IN_CLOEXEC)};
    ASSERT_GE(inotify_add_watch(changes.get(), run.path().c_str(), IN_CREATE), 0);
    jvm.child().signal(SIGQUIT);
    ASSERT_TRUE(wait_readable(changes.get(), std::chrono::seconds{90}));
    jvm.child().signal(SIGKILL);

    EXPECT_TRUE(eventually([&] { return folder_entries(run.path()) == Words{"profile"}; }));
}

TEST(HprofHeapTrouble, TheNextDumpRemovesWhatAKilledServerHasLeft) {
    const AllocatorRun run;
    std::filesystem::create_directory(run / ".hprof-heap-killed");
    open_file(run / ".hprof-heap-killed/heap.hprof", O_WRONLY | O_CREAT);
    run.run(default_jdk(), "heap=dump", {"Allocator"});

    EXPECT_THAT(folder_entries(run.path()), ElementsAre("profile"));
}

}  // namespace
}  // namespace perf_java::test

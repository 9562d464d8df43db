#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "os/text.h"
#include "tests/end_to_end/hprof_heap/heap_file.h"

namespace perf_java::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

JDK_SUITE(HprofSites, 11, 17, 21, 25, 27);
JDK_SUITE(HprofSitesOfVirtualThreads, 21, 27);

TEST_P(HprofSites, CountsEveryObjectAndNoDeadOneAsLive) {
    const AllocatorRun run;
    EXPECT_EQ(
        run.run(jdk(), "heap=sites,thread=y,cutoff=0", {"Allocator", "keep", "drop", "threads", "unload"}),
        "");
    const HeapText text{run.file};

    const SiteRow kept = text.rows_of("Allocator$Kept").at(0);
    EXPECT_EQ(kept.objects, (LiveOf{50'000, 50'000}));
    EXPECT_EQ(kept.bytes, (LiveOf{800'000, 800'000}));
    EXPECT_THAT(text.traces.at(kept.trace),
                ElementsAre("Allocator.keep(Allocator.java:71)", StartsWith("Allocator.step("),
                            StartsWith("Allocator.main(")));

    std::set<uint32_t> threads;
    std::vector<LiveOf> dropped;
    for (const SiteRow& row : text.rows_of("Allocator$Dropped")) {
        threads.insert(text.threads_of_traces.at(row.trace));
        dropped.push_back(row.objects);
    }
    const LiveOf of_a_thread{0, 3'000};
    EXPECT_THAT(dropped, ElementsAre(LiveOf{0, 20'000}, of_a_thread, of_a_thread, of_a_thread, of_a_thread));
    EXPECT_EQ(threads.size(), 5);

    const SiteRow unloaded = text.rows_of("Allocator$Plugin").at(0);
    EXPECT_EQ(unloaded.objects, (LiveOf{0, 700}));
    EXPECT_THAT(text.traces.at(unloaded.trace).at(0),
                StartsWith("Allocator$Plugin.<clinit>(Allocator.java:"));

    // The JVM makes the main thread before any agent can see it.
    EXPECT_THAT(text.rows_of("java.lang.Thread"), Contains(testing::Field(&SiteRow::trace, 300000)));
}

TEST_P(HprofSites, CountsObjectsAfterLargeArraysAndThoseThatNeverEscape) {
    const AllocatorRun run;
    EXPECT_EQ(run.run(jdk(), "heap=sites,depth=0,cutoff=0", {"-Xbatch", "Allocator", "mixed", "local"}), "");
    const HeapText text{run.file};

    EXPECT_EQ(text.objects_of("Allocator$Dropped"), (LiveOf{0, 3'600}));
    EXPECT_EQ(text.objects_of("Allocator$Local"), (LiveOf{0, 100'000}));
}

TEST_P(HprofSitesOfVirtualThreads, CountsThemAsOneThread) {
    const AllocatorRun run;
    EXPECT_EQ(run.run(jdk(), "heap=all,thread=y,depth=1", {"Allocator", "virtual"}), "");

    const std::vector<SiteRow> rows = HeapText{run.file}.rows_of("Allocator$Dropped");
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].objects, (LiveOf{0, 2'000}));
}

TEST(HprofSiteOptions, DepthAndLinenoDecideWhatIsOneSite) {
    const AllocatorRun run;
    run.run(default_jdk(), "heap=sites,cutoff=0,depth=1000,lineno=n", {"Allocator", "deep"});
    const HeapText deep{run.file};
    const std::vector<std::string>& frames = deep.traces.at(deep.rows_of("Allocator$Dropped").at(0).trace);
    EXPECT_EQ(frames.size(), 303);
    EXPECT_EQ(frames.at(0), "Allocator.drop(Allocator.java:Unknown line)");

    run.run(default_jdk(), "heap=sites,depth=0", {"Allocator", "drop", "threads"});
    const SiteRow all = HeapText{run.file}.rows_of("Allocator$Dropped").at(0);
    EXPECT_EQ(all.trace, 300000);
    EXPECT_EQ(all.objects, (LiveOf{0, 32'000}));
}

TEST(HprofSiteOptions, CutoffKeepsSitesWithManyLiveOrManyAllocatedBytes) {
    const AllocatorRun run;
    run.run(default_jdk(), "heap=sites,cutoff=0.05", {"Allocator", "keep", "drop", "deep"});
    const HeapText text{run.file};

    EXPECT_EQ(text.objects_of("Allocator$Kept"), (LiveOf{50'000, 50'000}));
    EXPECT_EQ(text.objects_of("Allocator$Dropped"), (LiveOf{0, 20'000}));
    EXPECT_LE(text.traces.size(), text.sites.at(0).size() + 1);
}

TEST(HprofSiteOptions, SaysWhenAFlagHidesAllocations) {
    NEED_JDK(17);
    EXPECT_THAT(
        AllocatorRun{}.run(*find_jdk(17), "heap=sites", {"-XX:+UseSerialGC", "-XX:-UseTLAB", "Allocator"}),
        HasSubstr("reports them all only with -XX:+UseTLAB"));
}

TEST(HprofSiteMemory, GarbageInALargeYoungGenerationIsNotTrackedForEver) {
    const AllocatorRun run;
    const std::string log = run / "gc.log";
    run.run(default_jdk(), "heap=sites,depth=0",
            {"-XX:+UseSerialGC", "-Xmn1g", "-Xmx2g", "-Xlog:gc:file=" + log, "Allocator", "keep", "churn"});
    const HeapText text{run.file};

    EXPECT_EQ(text.objects_of("Allocator$Kept"), (LiveOf{50'000, 50'000}));
    EXPECT_EQ(text.objects_of("Allocator$Dropped"), (LiveOf{0, 3'500'000}));
    // One on the way, and the dump's.
    EXPECT_THAT(read_file(log), testing::ContainsRegex("GC\\(1\\) Pause Full \\(Jvmti"));
}

TEST(HprofSiteMemory, ARunningThreadsNewGarbageIsNotLive) {
    const AllocatorRun run;
    run.run(default_jdk(), "heap=sites", {"Allocator", "keep", "busy", "drop"});

    const LiveOf dropped = HeapText{run.file}.objects_of("Allocator$Dropped");
    EXPECT_GT(dropped.allocated, 20'000);
    // The last one stored, and the next.
    EXPECT_LE(dropped.live, 2);
}

/// The class and the program's innermost frame of its largest rows. The original begins a trace with the
/// constructors.
std::vector<std::string> largest_sites_of_program(const HeapText& text) {
    std::vector<std::string> sites;
    for (const SiteRow& row : text.sites.at(0)) {
        std::vector<std::string> frames = text.traces.at(row.trace);
        std::erase_if(frames, [](const std::string& frame) { return contains(frame, ".<init>("); });
        if (row.bytes.allocated >= 40'000 && !frames.empty() && frames[0].starts_with("Allocator.")) {
            sites.push_back(testing::PrintToString(
                std::tuple{row.type, frames[0], row.objects.allocated, row.bytes.allocated}));
        }
    }
    return sites;
}

TEST(HprofSitesBesideTheOriginal, GivesTheSameTopSites) {
    NEED_JDK(8);
    NEED_JDK(11);
    const Words steps{"Allocator", "keep", "tree", "drop", "threads"};
    const AllocatorRun original;
    const AllocatorRun ours;
    original.run(*find_jdk(8), "heap=sites,cutoff=0", steps);
    ours.run(*find_jdk(11), "heap=sites,cutoff=0", steps);

    const std::vector<std::string> expected = largest_sites_of_program(HeapText{original.file});
    EXPECT_EQ(expected.size(), 5);
    EXPECT_THAT(largest_sites_of_program(HeapText{ours.file}), testing::UnorderedElementsAreArray(expected));
}

TEST(HprofSitesBesideAnotherAgent, SaysThatHeapSamplingIsTaken) {
    const AllocatorRun run;
    Words command = run.command(default_jdk(), "heap=sites", {"Allocator"});
    command.insert(command.begin() + 1, "-agentpath:" + in_build_folder("tests/libheap_sampling_holder.so"));

    const Finished finished = run_program(command);
    EXPECT_EQ(finished.status, 1);
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, HasSubstr("Another agent in this JVM holds heap sampling"));
}

}  // namespace
}  // namespace perf_java::test

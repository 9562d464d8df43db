#include <algorithm>
#include <csignal>
#include <list>

#include "attach/load/attach.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "record/samplers/snapshot_feed.h"
#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {

namespace {

using testing::DoubleNear;

constexpr double mebibyte = 1 << 20;
/// What leak_small_blocks and leakBuffers ask for.
constexpr double small_blocks = 100e6;
constexpr double buffers = 40e6;

std::string leaks_library() {
    return in_build_folder("tests/libnative_leaks.so");
}

/// For the leaks here, that is about five times what chance makes of them.
auto about(double bytes) {
    return DoubleNear(bytes, 0.1 * bytes);
}

class Leaker : public Background {
public:
    explicit Leaker(const Words& command) : Background{command} { wait_for_output("ready"); }
    explicit Leaker(const Jdk& jdk = default_jdk(), const Words& flags = {}, const Words& wrapper = {})
        : Leaker{wrapper + java_command(jdk, flags + Words{"NativeLeaks", leaks_library()})} {}

    /// Gives all that the JVM has printed meanwhile.
    std::string run(const std::string& job) {
        const size_t before = output().size();
        type(job + "\n");
        const auto is_done = [&] { return contains(output().substr(before), "the end of " + job + "\n"); };
        EXPECT_TRUE(eventually([&] { return is_done() || !is_alive(); }) && is_done()) << output();
        return output().substr(before);
    }
    bool is_hooked() { return contains(run("look"), "hooked"); }
    bool becomes_plain() {
        return eventually([&] {
                   return !has_thread_named(pid(), "perf-java agent") &&
                          !contains(read_file(proc_path(pid(), "maps")), "perf-java samples");
               }) &&
               !is_hooked();
    }
};

class NativeRecording : private TempFolder, public Recording {
public:
    explicit NativeRecording(const Leaker& jvm, const Words& flags = {"--live"})
        : Recording{record_command(
              Words{jvm.pid_text(), "-e", "nativemem", "-o", *this / "x.folded", "-o", *this / "x.pb.gz"} +
              flags)} {}

    Folded end() {
        interrupt();
        EXPECT_TRUE(ended_well(result()));
        return Folded{try_read_file(*this / "x.folded").value_or("")};
    }
    /// After `end`.
    std::string report(const Words& flags) const {
        return run_perf_java(Words{"report", *this / "x.pb.gz"} + flags).out;
    }
};

std::string heaviest(const Folded& stacks) {
    return stacks.lines().empty() ? "" : std::ranges::max(stacks.lines(), {}, &Folded::Line::count).stack;
}

const Words with_jemalloc{"env", "LD_PRELOAD=libjemalloc.so.2"};

EVERY_JDK_SUITE(NativeLeaks);

TEST_P(NativeLeaks, RankFirstBesideHeavierTrafficThatIsFreed) {
    Leaker jvm{jdk(), {"-Xms8m", "-Xmx512m", "-XX:+UseG1GC"}};
    NativeRecording recording{jvm};
    for (const char* job : {"load", "flood", "deflaters", "buffers", "leak", "heap"}) {
        jvm.run(job);
    }
    const Folded live = recording.end();
    EXPECT_THAT(heaviest(live),
                testing::EndsWith("NativeLeaks.runInC;Java_NativeLeaks_runInC;leak_small_blocks;malloc"));
    EXPECT_THAT(live.count("leak_small_blocks"), about(small_blocks));
    EXPECT_THAT(live.count("NativeLeaks.leakBuffers;java.nio.ByteBuffer.allocateDirect"), about(buffers));
    // zlib takes 256 KiB and its state for a stream, and some releases 16 KiB more.
    EXPECT_THAT(live.count("NativeLeaks.leakDeflaters;java.util.zip.Deflater.<init>"), about(100 * 268'000));
    EXPECT_EQ(live.count("leak_on_load;malloc"), 3 * mebibyte);
    EXPECT_LT(live.count("closeDeflaters"), 0.01 * live.total());
    EXPECT_LT(live.count(";churn"), 0.01 * live.total());
    EXPECT_LT(live.count(";mmap"), 100e6) << "The Java heap has grown by 150 MB";
    EXPECT_LT(live.count("[truncated]"), 0.01 * live.total());
    EXPECT_EQ(live.count("perf_java"), 0);

    const Folded all{recording.report({"--metric=native_space", "--format=folded"})};
    EXPECT_THAT(all.count("closeDeflaters"), DoubleNear(3000 * 268e3, 3000 * 268e3 / 5));
    const Folded objects{recording.report({"--metric=native_inuse_objects", "--format=folded"})};
    EXPECT_THAT(objects.count("leak_small_blocks"), about(100'000));
    EXPECT_THAT(recording.report({"--view=sites"}),
                testing::ContainsRegex(" 1  malloc\n.*Trace 1\n +leak_small_blocks"));
    EXPECT_TRUE(jvm.becomes_plain());
}

class Allocator : public testing::TestWithParam<std::string> {
protected:
    static Words command() {
        const Words java = java_command(default_jdk(), {"NativeLeaks", leaks_library()});
        const Words launcher{in_build_folder("tests/fixed_launcher"),
                             default_jdk().home + "/lib/server/libjvm.so", workload_classes(),
                             leaks_library()};
        return (contains(GetParam(), "jemalloc") ? with_jemalloc : Words{}) +
               (contains(GetParam(), "launcher") ? launcher : java);
    }
};
INSTANTIATE_TEST_SUITE_P(Of, Allocator, testing::Values("glibc", "jemalloc", "jemalloc_in_a_fixed_launcher"),
                         [](const auto& info) { return info.param; });

TEST_P(Allocator, HasEachCallCountedOnce) {
    Leaker jvm{command()};
    ASSERT_EQ(contains(read_file(proc_path(jvm.pid(), "maps")), "libjemalloc"),
              contains(GetParam(), "jemalloc"));
    jvm.run("load");
    NativeRecording recording{jvm};
    for (const char* job : {"kinds", "maps", "awkward", "leak"}) {
        jvm.run(job);
    }
    const Folded live = recording.end();
    EXPECT_THAT(recording.output(), Not(HasSubstr("cannot be hooked")));
    constexpr double unit = 64 << 10;
    EXPECT_EQ(live.count("leak_in_every_way") / unit, 1023);
    double expected = unit;
    for (const char* function :
         {"malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign", "valloc"}) {
        EXPECT_EQ(live.count(std::string{"leak_in_every_way;"} + function),
                  function == std::string{"realloc"} ? 516 * unit : expected)
            << function;
        expected *= 2;
    }
    EXPECT_EQ(live.count("free_in_every_way"), 0);
    EXPECT_EQ(live.count("fail_to_resize"), mebibyte);
    EXPECT_THAT(live.count("leak_small_blocks"), about(small_blocks));

    EXPECT_EQ(live.count("commit_part"), 5 * mebibyte);
    EXPECT_EQ(live.count("unmap_middle"), 7 * mebibyte);
    EXPECT_EQ(live.count("grow_mapping"), 6 * mebibyte);
    EXPECT_EQ(live.count("map_file"), 0);
}

TEST(NativeMemory, CountsAllThatIsAllocatedAtAFixedInterval) {
    Leaker jvm;
    jvm.run("load");
    NativeRecording recording{jvm, {"--interval=32k", "--stacks=fp"}};
    jvm.run("leak");
    jvm.run("hold");
    jvm.run("free");
    const Folded all = recording.end();
    EXPECT_THAT(all.count("leak_small_blocks;malloc"), about(small_blocks));
    EXPECT_EQ(uint64_t(all.count("leak_small_blocks;malloc")) % (32 << 10), 0);
    EXPECT_EQ(all.count("hold_large_blocks;malloc"), 8 * mebibyte);
}

TEST(NativeMemory, LeavesOutWhatAForkedChildDoes) {
    Leaker jvm;
    jvm.run("load");
    NativeRecording recording{jvm};
    jvm.run("hold");
    jvm.run("fork");
    const Folded live = recording.end();
    EXPECT_EQ(live.count("hold_large_blocks"), 8 * mebibyte);
    EXPECT_EQ(live.count("leak_small_blocks"), 0);
}

TEST(NativeMemory, CoversALibraryThatAnotherOpens) {
    Leaker jvm{default_jdk(), {}, with_jemalloc};
    jvm.run("load");
    NativeRecording recording{jvm};
    jvm.run("open");
    // Its slots are hooked one after the other. A second recording begins after the last.
    ASSERT_TRUE(eventually([&] { return jvm.is_hooked(); }));
    const NativeRecording second{jvm};
    for (const char* job : {"plugin allocates", "plugin frees", "plugin allocates"}) {
        jvm.run(job);
    }
    EXPECT_EQ(recording.end().count("plugin_allocate;calloc"), 2 * mebibyte);
}

TEST(NativeMemory, LeavesALibraryToAnAllocatorOfItsOwnAndSaysSo) {
    Leaker jvm{default_jdk(), {}, with_jemalloc};
    for (const char* job : {"load", "open deeply", "plugin allocates"}) {
        jvm.run(job);
    }
    NativeRecording recording{jvm};
    // jemalloc's free would crash on that block of glibc's.
    jvm.run("plugin frees");
    jvm.run("hold");
    EXPECT_EQ(recording.end().count("hold_large_blocks"), 8 * mebibyte);
    EXPECT_THAT(recording.output(), HasSubstr("from libnative_plugin.so cannot be hooked"));
}

TEST(NativeMemory, ServesSeveralRecordingsAndOutlivesAKilledOne) {
    Leaker jvm;
    jvm.run("load");
    const auto protections = [&] {
        const std::string maps = read_file(proc_path(jvm.pid(), "maps"));
        std::vector<std::string_view> lines = split(maps, "\n");
        std::erase_if(lines, [](std::string_view line) {
            return !contains(line, "libjvm.so") && !contains(line, "libnative_");
        });
        return Words{lines.begin(), lines.end()};
    };
    const Words before = protections();
    NativeRecording first{jvm};
    jvm.run("hold");
    std::list<NativeRecording> killed;
    killed.emplace_back(jvm);
    killed.emplace_back(jvm, Words{"--interval=1"});
    NativeRecording last{jvm, {"--live", "--interval=32k"}};
    EXPECT_TRUE(
        refused(run_perf_java({"record", jvm.pid_text(), "-e", "nativemem", "-o", "-"}), "Four recordings"));
    killed.back().child().signal(SIGKILL);
    jvm.run("leak");
    const Folded of_first = first.end();
    EXPECT_EQ(of_first.count("hold_large_blocks"), 8 * mebibyte);
    EXPECT_THAT(of_first.count("leak_small_blocks"), about(small_blocks));
    const Folded of_last = last.end();
    EXPECT_EQ(of_last.count("hold_large_blocks"), 0);
    EXPECT_THAT(of_last.count("leak_small_blocks"), about(small_blocks));

    EXPECT_TRUE(jvm.is_hooked());
    killed.front().child().signal(SIGKILL);
    EXPECT_TRUE(jvm.becomes_plain());
    EXPECT_EQ(protections(), before);
}

TEST(NativeMemory, CountsWhatIsLostWhileTheClientStandsStill) {
    Leaker jvm;
    jvm.run("load");
    NativeRecording recording{jvm, {"--interval=1"}};
    recording.child().signal(SIGSTOP);
    jvm.run("leak");
    recording.child().signal(SIGCONT);
    const Folded all = recording.end();
    EXPECT_GT(all.count("leak_small_blocks"), 0);
    EXPECT_GT(all.count("[truncated];malloc"), 0);
    EXPECT_THAT(recording.output(), AllOf(HasSubstr("Samples were lost"), Not(HasSubstr(" 0 lost"))));
}

TEST(NativeMemory, GivesEachLeakToOnePeriod) {
    Leaker jvm;
    jvm.run("load");
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "-e", "nativemem", "--live", "--every=1",
                                        "--interval=512k", "-o", folder / "%t.folded"})};
    const auto periods = [&] {
        Words names = folder_entries(folder.path());
        std::erase_if(names, [](const std::string& name) { return !name.ends_with(".folded"); });
        return names;
    };
    int rounds = 0;
    ASSERT_TRUE(eventually([&] {
        jvm.run("hold");
        ++rounds;
        return periods().size() >= 2;
    }));
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0)));
    std::string text;
    for (const std::string& name : periods()) {
        text += read_file(folder / name);
    }
    EXPECT_EQ(Folded{text}.count("NativeLeaks.runInC;Java_NativeLeaks_runInC;hold_large_blocks;malloc"),
              rounds * 8 * mebibyte);
}

TEST(NativeMemory, ServesAnOrdinaryUserAndACommand) {
    NEED_ROOT("Another user needs root");
    const OpenCopy copy;
    ASSERT_TRUE(ended_well(
        run_program({"cp", workload_classes() + "/NativeLeaks.class", leaks_library(), copy.path()})));
    const Words user = as_user(54331, 54331);
    const Words java{default_jdk().tool("java"), "-cp", copy.path(), "NativeLeaks",
                     copy / "libnative_leaks.so"};
    const Words record = user + Words{copy / "perf-java", "record", "-e", "nativemem", "--live", "-o"};
    const std::string stack =
        "NativeLeaks.main;NativeLeaks.run;NativeLeaks.runInC;Java_NativeLeaks_runInC;leak_small_blocks";

    ASSERT_TRUE(ended_well(
        run_program(record + Words{copy / "command.folded", "--"} + java, "load\nleak\nchurn\nexit\n")));
    const Folded of_command{read_file(copy / "command.folded")};
    EXPECT_THAT(of_command.count(stack), about(small_blocks));
    EXPECT_EQ(of_command.count(";churn"), 0);

    Leaker jvm{user + java};
    Recording recording{record + Words{copy / "running.folded", jvm.pid_text()}};
    jvm.run("load");
    jvm.run("leak");
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0)));
    EXPECT_THAT(Folded{read_file(copy / "running.folded")}.count(stack), about(small_blocks));
}

TEST(NativeMemory, StartsAndStopsUnderLoadWithFlatMemory) {
    Leaker jvm{default_jdk(),
               {"-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Xint"},
               {"env", "MALLOC_ARENA_MAX=1"}};
    for (const char* job : {"load", "flood", "bustle"}) {
        jvm.run(job);
    }
    const Jvm target = find_jvm(jvm.pid_text());
    // The client's own start would take most of the time, so this talks to the agent.
    const auto start_and_stop = [&](int rounds) {
        for (int round = 0; round < rounds; ++round) {
            const bool is_live = round % 4 != 0;
            SnapshotInbox inbox;
            SnapshotFeed feed{
                target,
                connect_own_agent(target),
                {.request = {.verb = Verb::sample_native_memory, .interval = 4096, .live = is_live},
                 .capacity = 1 << 20,
                 .bytes_after_ring = AllocationBoard::bytes(is_live)},
                inbox};
            feed.await_start();
            ASSERT_TRUE(eventually([&] { return !inbox.take(std::chrono::seconds{1}).snapshots.empty(); }));
        }
    };
    const auto idle_kilobytes = [&] {
        EXPECT_TRUE(jvm.becomes_plain());
        const std::string status = read_file(proc_path(jvm.pid(), "status"));
        const auto value = [&](std::string_view name) {
            return std::stod(status.substr(status.find(name) + name.size()));
        };
        return value("RssAnon:") + value("RssShmem:");
    };
    start_and_stop(10);
    const double before = idle_kilobytes();
    const size_t descriptors = folder_entries(proc_path(jvm.pid(), "fd")).size();
    start_and_stop(100);
    const double growth = idle_kilobytes() - before;
    RecordProperty("growth_kb", std::to_string(growth));
    EXPECT_LT(growth, 2048);
    EXPECT_LE(folder_entries(proc_path(jvm.pid(), "fd")).size(), descriptors + 1)
        << "The plugin may be being opened";
}

TEST(NativeMemory, RefusesWhatItCannotDo) {
    const Leaker jvm;
    const TempFolder folder;
    const Words record{"record", jvm.pid_text(), "-e", "nativemem"};
    EXPECT_TRUE(refused(run_perf_java(record + Words{"--no-agent"}), "Only the agent", 2));
    EXPECT_TRUE(refused(run_perf_java(record + Words{"-o", folder / "x.data"}), "no perf.data", 2));
}

}  // namespace

}  // namespace perf_java::test

#include <sys/stat.h>

#include "heap/live/dump_size.h"
#include "heap/output/class_list.h"
#include "os/output_file.h"
#include "tests/end_to_end/heap/hoarder.h"
#include "tests/support/terminal.h"

namespace perf_java::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

const Words class_list{"--view=classes", "--format=json"};

std::vector<heap::ClassRow> classes_of_run(const Finished& run) {
    EXPECT_EQ(run.status, 0) << run.err;
    return heap::parse_class_list(run.out, "stdout").classes;
}

heap::ClassRow row_starting(const std::vector<heap::ClassRow>& rows, const std::string& start) {
    const auto found =
        std::ranges::find_if(rows, [&](const auto& row) { return row.name.starts_with(start); });
    return found != rows.end() ? *found : heap::ClassRow{};
}

struct stat status_at(const std::string& path) {
    struct stat status{};
    lstat(path.c_str(), &status);
    return status;
}

JDK_SUITE(LiveHeap, 8, 11, 17, 21, 25, 27, 28);

TEST_P(LiveHeap, IsDumpedWithinItsBoundsAndCountedAlike) {
    const Hoarder jvm{{"Hoard", "1000000"}, {}, jdk()};
    const Finished counted = jvm.heap({"--histogram", "--format=json"});
    EXPECT_THAT(counted.err,
                testing::MatchesRegex("note: This pauses JVM [0-9]+ while it runs a full collection "
                                      "and counts its objects\nJVM [0-9]+ was paused for [0-9].*"));
    const Finished dumped = jvm.heap(class_list + Words{"-o", jvm.folder / "x.hprof"});
    EXPECT_THAT(dumped.err, StartsWith("note: This pauses JVM"));

    const auto histogram = classes_of_run(counted);
    const auto dump = classes_of_run(dumped);
    EXPECT_EQ(row_starting(histogram, "Hoard$Coin").instances, 1'000'000);
    EXPECT_EQ(row_starting(dump, "Hoard$Coin").shallow_bytes,
              row_starting(histogram, "Hoard$Coin").shallow_bytes);
    for (const char* start : {"Hoard$$Lambda", "byte[]", "java.lang.Object[]"}) {
        EXPECT_THAT(row_starting(histogram, start).name, StartsWith(start));
    }
    EXPECT_EQ(row_starting(histogram, "Hoard$$Lambda").name, row_starting(dump, "Hoard$$Lambda").name);

    const struct stat kept = status_at(jvm.folder / "x.hprof");
    EXPECT_EQ(kept.st_mode, S_IFREG | 0600);
    EXPECT_EQ(kept.st_nlink, 1);
    EXPECT_THAT(folder_entries(jvm.folder.path()), testing::ElementsAre("x.hprof"));
    EXPECT_LT(kept.st_size, heap::dump_bound_from_memory(find_jvm(std::to_string(jvm.pid()))));
    EXPECT_LT(kept.st_size, heap::dump_bound_from_histogram(histogram));
    EXPECT_GT(kept.st_size * 2, heap::dump_bound_from_histogram(histogram));
}

TEST(LiveDump, NamesTheHolderAndLeavesNothing) {
    const Hoarder jvm{{"-XX:HeapDumpPath=oom.hprof", "-XX:-UsePerfData", "Hoard"}};
    const Finished run = jvm.heap();
    EXPECT_TRUE(exited(run, 0, "Hoard.coins"));
    EXPECT_THAT(run.err,
                testing::ContainsRegex("paused for at most .*, and wrote .* in " + jvm.folder.path()));
    EXPECT_THAT(folder_entries(jvm.folder.path()), IsEmpty());
}

TEST(LiveDump, IsNotWastedOnAMisspeltClass) {
    const Finished run = Hoarder{{"Hoard"}}.heap({"--class=Coim"});
    EXPECT_TRUE(exited(run, 1, "no object of a class 'Coim'"));
    EXPECT_THAT(run.out, HasSubstr("static Hoard.coins"));
}

TEST(LiveDump, HasGarbageOnlyWithAll) {
    const Hoarder jvm{{"-XX:+UseSerialGC", "Hoard"}};
    const Finished all = jvm.heap(class_list + Words{"--all"});
    EXPECT_THAT(all.err, Not(HasSubstr("collection")));
    EXPECT_EQ(row_starting(classes_of_run(all), "Hoard$Crumb").instances, 1000);
    EXPECT_TRUE(exited(jvm.heap({"--histogram", "--all", "--class=Crumb"}), 0, "1,000"));
    EXPECT_EQ(row_starting(classes_of_run(jvm.heap(class_list)), "Hoard$Crumb").instances, 0);
    EXPECT_TRUE(exited(jvm.heap({"--histogram", "--class=Crumb"}), 1, "no object of a class 'Crumb'"));
}

TEST(LiveDump, IsOnlyKeptIfNothingElseIsAskedAndReplacesALink) {
    const Hoarder jvm;
    write_file(jvm.folder / "precious", "x");
    for (const std::string name : {"x.hprof", "x.hprof.gz"}) {
        ASSERT_EQ(symlink("precious", (jvm.folder / name).c_str()), 0);
        const Finished run = jvm.heap({"-o", jvm.folder / name});
        EXPECT_TRUE(exited(run, 0, "Wrote " + jvm.folder / name));
        EXPECT_EQ(run.out, "");
        EXPECT_EQ(status_at(jvm.folder / name).st_mode, S_IFREG | 0600);
        EXPECT_TRUE(exited(run_perf_java({"heap", jvm.folder / name}), 0, "Hoard.coins"));
    }
    EXPECT_EQ(run_program({"gzip", "--test", jvm.folder / "x.hprof.gz"}).status, 0);
    EXPECT_EQ(read_file(jvm.folder / "precious"), "x");
    EXPECT_EQ(folder_entries(jvm.folder.path()).size(), 3);
}

TEST(LiveDump, IsKeptThoughTheAnalysisFails) {
    const Hoarder jvm;
    EXPECT_TRUE(
        exited(jvm.heap({"-o", jvm.folder / "x.hprof", "--class=Absent"}), 1, "no object of a class"));
    EXPECT_THAT(read_file(jvm.folder / "x.hprof"), StartsWith("JAVA PROFILE"));
}

TEST(LiveDump, ThatTheJvmCannotFinishGetsTheCauseAndIsRemoved) {
    const Hoarder jvm{{"Hoard"}, {"prlimit", "--fsize=1000000"}};
    const Finished run = jvm.heap({"-o", jvm.folder / "x.hprof"});
    EXPECT_TRUE(exited(run, 1, "File too large\n  fix: Lift its limit"));
    EXPECT_TRUE(eventually([&] { return folder_entries(jvm.folder.path()).empty(); }));
}

TEST(LiveDump, RemovesAFolderThatAnEarlierCommandAbandoned) {
    const Hoarder jvm;
    const Finished made = run_program({"sh", "-ec", R"(mkdir -m700 .perf-java-old.dump .perf-java-new.dump
        touch .perf-java-old.dump/heap.hprof; touch -d '-1 hour' .perf-java-old.dump)"},
                                      {}, {.folder = jvm.folder.path()});
    ASSERT_EQ(made.status, 0) << made.err;
    EXPECT_TRUE(exited(jvm.heap({"--shallow", "--dump-dir", jvm.folder.path()}), 0, "Hoard$Coin"));
    EXPECT_THAT(folder_entries(jvm.folder.path()), testing::ElementsAre(".perf-java-new.dump"));
}

/// Its dump takes long enough to be caught in the middle.
const Words large_hoard{"-XX:+UseSerialGC", "Hoard", "6000000"};

/// Stops the JVM once its dump has begun, and gives the dump's folder.
std::string stop_in_dump(const Hoarder& jvm) {
    std::string scratch;
    EXPECT_TRUE(eventually([&] {
        const Words names = scratch_folders_in(jvm.folder.path());
        scratch = names.empty() ? "" : jvm.folder / names.front();
        return std::ranges::any_of(folder_entries(scratch), [&](const std::string& name) {
            return status_at(scratch + "/" + name).st_size > 8 << 20;
        });
    }));
    kill(jvm.pid(), SIGSTOP);
    return scratch;
}

/// One JDK that writes part files, and one that does not.
JDK_SUITE(DumpUnderWay, 17, 25);

TEST_P(DumpUnderWay, IsPrivateAndGoesWithItsCommand) {
    const Hoarder jvm{large_hoard, {"sh", "-c", R"(umask 0; exec "$@")", "sh"}, jdk()};
    for (const int signal : {SIGINT, SIGKILL}) {
        Background command{jvm.command({"-o", jvm.folder / "x.hprof"})};
        const std::string scratch = stop_in_dump(jvm);
        EXPECT_EQ(status_at(scratch).st_mode, S_IFDIR | 0700);
        EXPECT_EQ(status_at(scratch + "/heap.hprof").st_mode, S_IFREG | 0600);

        command.child().signal(signal);
        EXPECT_EQ(command.child().wait(), signal == SIGINT ? 1 : 128 + SIGKILL);
        EXPECT_EQ(contains(command.output(), "goes on to its end"), signal == SIGINT) << command.output();
        // The space is free long before the JVM is done.
        EXPECT_TRUE(eventually([&] {
            return std::ranges::all_of(folder_entries(scratch), [&](const std::string& name) {
                return status_at(scratch + "/" + name).st_blocks < 64;
            });
        }));
        kill(jvm.pid(), SIGCONT);
        EXPECT_TRUE(eventually([&] { return folder_entries(jvm.folder.path()).empty(); }));
    }
}

TEST_P(DumpUnderWay, OfAJvmThatDiesIsNotKept) {
    Hoarder jvm{large_hoard, {}, jdk()};
    Background command{jvm.command({"-o", jvm.folder / "x.hprof"})};
    stop_in_dump(jvm);
    jvm.kill_now();
    EXPECT_EQ(command.child().wait(), 1);
    EXPECT_THAT(command.output(), testing::ContainsRegex("error: JVM [0-9]+ (has exited|ended while)"));
    EXPECT_TRUE(eventually([&] { return folder_entries(jvm.folder.path()).empty(); }));
}

TEST(LiveDump, ShowsItsGrowthOnATerminal) {
    const Hoarder jvm{large_hoard};
    const Terminal terminal{jvm.command({"-o", jvm.folder / "x.hprof"})};
    stop_in_dump(jvm);
    EXPECT_TRUE(eventually([&] { return contains(terminal.screen(), "MiB in"); })) << terminal.screen();
    kill(jvm.pid(), SIGCONT);
    EXPECT_EQ(terminal.exit_status(), 0);
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("dumps its heap")));
}

TEST(HeapArgument, ThatLooksLikeAFileIsNoJvm) {
    for (const char* name : {"absent.hprof", "absent.gz", "./absent"}) {
        EXPECT_TRUE(exited(run_perf_java({"heap", name}), 1, "No such file"));
    }
    EXPECT_TRUE(exited(run_perf_java({"heap", "absent.hprof", "--all"}), 2, "for a running JVM"));
    EXPECT_TRUE(exited(run_perf_java({"heap", "1", "--histogram", "-o", "x.hprof"}), 2, "writes no dump"));
    EXPECT_TRUE(exited(run_perf_java({"heap", "1", "--histogram", "--view=paths"}), 2, "only the list"));
}

TEST(HeapArgument, MayBeAMainClassOrAJar) {
    NEED_ROOT("A pid namespace needs root");
    const Sandbox sandbox;
    const TempFolder folder;
    ASSERT_EQ(run_program({default_jdk().tool("jar"), "cfe", folder / "shop.jar", "Hoard", "Hoard.class",
                           "Hoard$Coin.class", "Hoard$Crumb.class"},
                          {}, {.folder = workload_classes()})
                  .status,
              0);
    const Hoarder by_class{{"Hoard", "111"}, sandbox.enter()};
    const Hoarder by_jar{{"-jar", folder / "shop.jar", "222"}, sandbox.enter()};
    for (const auto& [name, count] :
         {std::pair<std::string, int>{"Hoard", 111}, {folder / "shop.jar", 222}}) {
        const Finished run = run_program(
            sandbox.enter() + Words{built("perf-java"), "heap", name, "--histogram", "--format=json"});
        EXPECT_EQ(row_starting(classes_of_run(run), "Hoard$Coin").instances, count);
    }
}

}  // namespace
}  // namespace perf_java::test

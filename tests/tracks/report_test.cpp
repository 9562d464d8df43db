#include "formats/pprof/write.h"
#include "formats/read_profiles.h"
#include "os/output_file.h"
#include "tests/exports/sample_profile.h"
#include "tests/support/places.h"
#include "tests/support/process.h"
#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Finished report(const Words& flags, const std::string& input = pprof_bytes(incident())) {
    return run_perf_java(Words{"report"} + flags, input, {.environment = {"TZ=CET-1"}});
}

void expect_the_incident(const std::string& bytes) {
    Input input{memory_file(bytes), "x.pb.gz"};
    const std::vector<Profile> read = read_tracks(input, {.detail = Detail::times});
    const std::vector<Profile> written = incident();
    ASSERT_EQ(read.size(), written.size());
    for (size_t track = 0; track < read.size(); ++track) {
        EXPECT_EQ(spelled_samples(read[track]), spelled_samples(written[track]));
        EXPECT_EQ(read[track].metrics(), written[track].metrics());
        EXPECT_EQ(read[track].info, written[track].info);
    }
    EXPECT_EQ(read[1].samples()[0].state, RunState::waiting);
    EXPECT_EQ(read[1].samples()[0].length, 300ms);
}

TEST(SeveralTracks, ComeBackFromPprof) {
    expect_the_incident(pprof_bytes(incident()));
}

TEST(SeveralTracks, ComeBackFromTheStoredSampleOfFormat2) {
    expect_the_incident(read_file(in_checkout("tests/tracks/samples/format-2.pb.gz")));
}

TEST(SeveralTracks, KeepMetricsOfOneNameApart) {
    const StackTables tables;
    std::vector<Profile> tracks{empty_track("cpu", tables), empty_track("page-faults", tables)};
    tracks[0].add_period({stack_of(tables, "Shop.a")}, 5);
    tracks[1].add_period({stack_of(tables, "Shop.b")}, 7);
    EXPECT_EQ(report({"-e", "page-faults", "--metric=samples", "--format=folded"}, pprof_bytes(tracks)).out,
              "Shop.b 1\n");
}

TEST(SeveralTracks, ShareTheFirstScreenOfTheSummary) {
    const std::string summary = "\n" + report({}).out;
    EXPECT_THAT(summary, StartsWith(R"(
Command   Shop
Duration  10.0 s from 2023-11-14 23:13:20 CET

event   share    amount  method       mostly
cpu    100.0%         3  Shop.valid   String.matches (from Shop.get)
wall    70.0%    700 ms  Shop.nap     Thread.sleep (from Shop.tax)
        30.0%    300 ms  Shop.audit   ReentrantLock.lock (from Shop.get)
alloc  100.0%  1.00 MiB  Shop.buffer  byte[] (from Shop.get)
lock                     none
)"));
    EXPECT_THAT(summary, AllOf(HasSubstr("90.9%  10.0 s  idle"), HasSubstr("== lock: no samples"),
                               Not(HasSubstr("futex"))));
}

TEST(SeveralTracks, AreAllNarrowedByAThreadOrARange) {
    const std::string of_thread = report({"--thread", "worker-2"}).out;
    EXPECT_THAT(of_thread, AllOf(HasSubstr("Shop.nap"), HasSubstr("Shop.buffer"),
                                 Not(HasSubstr("Shop.valid")), Not(HasSubstr("Shop.audit"))));
    const std::string of_range = report({"--from", "23:13:21", "--to", "2023-11-14 22:13:22,1Z"}).out;
    EXPECT_THAT(of_range,
                AllOf(HasSubstr("Shop.valid"), HasSubstr("100 ms  Shop.audit"), Not(HasSubstr("Shop.buffer")),
                      HasSubstr("1.10 s from 2023-11-14 23:13:21 CET")));
    EXPECT_THAT(report({"--from", "22:13:21", "--to", "22:13:22"}).err,
                HasSubstr("The recording is from 2023-11-14 23:13:20 CET to 23:13:30.000"));
}

TEST(SeveralTracks, GoToAFileEachOrElseTheDroppedOnesAreNamed) {
    const TempFolder folder;
    EXPECT_EQ(report({"-o", folder / "%e.folded"}).err, "");
    EXPECT_EQ(read_file(folder / "alloc.folded"), "Shop.get;Shop.buffer;byte[] 1048576\n");
    EXPECT_THAT(read_file(folder / "cpu.folded"), HasSubstr("matches 3"));
    EXPECT_THAT(report({"--format=folded"}).err,
                HasSubstr("Kept the first event, cpu, and dropped wall, alloc"));
}

TEST(SeveralTracks, MergeEventByEvent) {
    const TempFolder folder;
    write_file(folder / "all.pb.gz", pprof_bytes(incident()));
    write_file(folder / "wall.pb.gz", pprof_bytes(incident()[1]));
    EXPECT_THAT(report({folder / "all.pb.gz", folder / "all.pb.gz"}).out,
                AllOf(HasSubstr("2.00 MiB"), HasSubstr("600 ms  Shop.audit")));
    const Finished mixed = report({folder / "all.pb.gz", folder / "wall.pb.gz"});
    EXPECT_THAT(mixed.out, HasSubstr("Total     22.0 s wall"));
    EXPECT_THAT(mixed.err, HasSubstr("Left out alloc, which not every input has"));
}

TEST(WaitsView, ListsTheLongestWithThreadClockTimeAndStack) {
    EXPECT_EQ("\n" + report({"--view=waits"}).out, R"(
The longest waits of wall that are not idle. The recording began 2023-11-14 23:13:20 CET
length  began            at  state    tid  thread    stack  call site
700 ms  23:13:23.000  3.000  waiting    2  worker-2      1  Shop.nap (from Shop.tax)
300 ms  23:13:22.000  2.000  blocked    1  worker-1      2  Shop.audit (from Shop.get)

Stack 1
    java.lang.Thread.sleep
    Shop.nap
    Shop.tax
    Shop.get

Stack 2
    java.util.concurrent.locks.ReentrantLock.lock
    Shop.audit
    Shop.get
)");
    EXPECT_THAT(report({"--view=waits", "-e", "cpu"}).err, HasSubstr("needs a recording of waits"));
}

TEST(WaitsView, LetsNoQueueHideTheOtherWaits) {
    Profile wall = empty_track("wall");
    for (int tid = 1; tid < 100; ++tid) {
        add_wait(wall, "Shop.get;Shop.audit;java.util.concurrent.Semaphore.acquire", 1s, 5s, tid);
    }
    add_wait(wall, "Shop.get;Shop.tax;java.lang.Thread.sleep", 1s, 1s, 100);
    EXPECT_THAT(report({"--view=waits"}, pprof_bytes(wall)).out, HasSubstr("Shop.tax (from Shop.get)"));
}

TEST(WaitsView, CountsFromTheWholeRecordingsStartAndSaysWhatItLeavesOut) {
    EXPECT_THAT(report({"--view=waits", "--from=1"}).out,
                AllOf(HasSubstr("23:13:23.000  3.000"), HasSubstr("began 2023-11-14 23:13:20")));
    Profile wall = incident()[1];
    wall.add({stack_of(wall, "Shop.get;Shop.query;java.lang.Thread.sleep"), thread_of(wall, 4), 101s,
              3s + 1ns, RunState::waiting},
             3'000'000'000);
    EXPECT_THAT(
        report({"--view=waits"}, pprof_bytes(wall)).out,
        HasSubstr("75.0% of the waiting was only sampled and is not listed, most of all in Shop.query"));
    EXPECT_THAT(report({"--view=waits", "--from=3.5", "--to=3.6"}, pprof_bytes(wall)).out,
                HasSubstr("50.0% of the waiting"));
}

/// As a JFR file has them: a track for each kind of wait, and samples of wall time that have no length.
std::vector<Profile> disjoint_waits() {
    const StackTables tables;
    std::vector<Profile> tracks{empty_track("wall", tables)};
    tracks[0].add({stack_of(tables, "Shop.get;Shop.pinned"), thread_of(tables, 1), 101s}, 20'000'000);
    for (const auto& [event, length] :
         {std::pair{"lock", 200ms}, std::pair{"wait", 100ms}, std::pair{"socket", 900ms},
          std::pair{"file", 300ms}, std::pair{"pinned", 800ms}}) {
        Profile& track = tracks.emplace_back(empty_track(event, tables));
        const std::array<uint64_t, 6> values{static_cast<uint64_t>(length / 1ns), 1, 64};
        track.add({stack_of(tables, std::string{"Shop.get;Shop."} + event), thread_of(tables, 1),
                   101s + length, length},
                  std::span{values}.first(track.metrics().size()));
    }
    return tracks;
}

TEST(WaitsView, ListsTracksOfOneKindEachTogether) {
    const std::string text = report({"--view=waits"}, pprof_bytes(disjoint_waits())).out;
    EXPECT_THAT("\n" + text, StartsWith(R"(
The longest waits of lock, wait, socket and file that are not idle. The recording began 2023-11-14 23:13:20 CET
length  began            at  event   state    tid  thread    stack  call site
900 ms  23:13:21.900  1.900  socket  waiting    1  worker-1      1  Shop.socket (from Shop.get)
300 ms  23:13:21.300  1.300  file    waiting    1  worker-1      2  Shop.file (from Shop.get)
200 ms  23:13:21.200  1.200  lock    blocked    1  worker-1      3  Shop.lock (from Shop.get)
100 ms  23:13:21.100  1.100  wait    waiting    1  worker-1      4  Shop.wait (from Shop.get)

)"));
    EXPECT_THAT(report({"--view=waits", "-e", "pinned"}, pprof_bytes(disjoint_waits())).out,
                HasSubstr("800 ms"));
    EXPECT_THAT(
        report({"--view=waits", "-e", "socket", "--metric=transferred"}, pprof_bytes(disjoint_waits())).out,
        HasSubstr("900 ms"));
}

TEST(WaitsView, PrefersWallThatHasSingleWaits) {
    std::vector<Profile> tracks = disjoint_waits();
    add_wait(tracks[0], "Shop.get;Shop.nap;java.lang.Thread.sleep", 5s, 50ms);
    EXPECT_THAT(report({"--view=waits"}, pprof_bytes(tracks)).out,
                AllOf(StartsWith("The longest waits of wall that"), Not(HasSubstr("socket"))));
}

TEST(Filters, ChooseTheTrackOfTheirMetricAndDoubtAFarClockTime) {
    EXPECT_EQ(report({"--metric=alloc_objects", "--format=folded"}).out, "Shop.get;Shop.buffer;byte[] 4\n");
    EXPECT_EQ(report({"--metric=alloc_space", "--format=folded"}).out,
              "Shop.get;Shop.buffer;byte[] 1048576\n");
    EXPECT_THAT(report({"--from=22:13:25"}).err, HasSubstr("--from is well before the recording"));
    EXPECT_EQ(report({"--from=23:13:19"}).err, "");
}

TEST(Filters, DropIdleTimeAndFoldFrames) {
    EXPECT_EQ(
        report({"-e", "wall", "--no-idle", "--fold", "^java", "--fold", "Shop.tax", "--format=folded"}).out,
        "Shop.get;Shop.audit 300000000\nShop.get;Shop.nap 700000000\n");
    EXPECT_EQ(report({"--fold", ".", "--format=folded"}, "a;b 1\nc;b 2\n").out, "b 3\n");
    EXPECT_THAT(report({"-e", "wall", "--no-idle", "--thread", "worker-3"}).err,
                HasSubstr("--no-idle leaves no samples"));
}

}  // namespace
}  // namespace perf_java::test

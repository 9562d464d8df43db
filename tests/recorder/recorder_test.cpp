#include <gmock/gmock.h>

#include "os/clock.h"
#include "profile/merge.h"
#include "record/output_names.h"
#include "record/samplers/perf/perf_failure.h"
#include "record/samplers/perf/perf_flags.h"
#include "record/samplers/perf/snapshot_sizes.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint64_t unlimited = ~uint64_t{0};
constexpr uint64_t mib = 1 << 20;

TEST(SnapshotSizes, AreTheLargestThatTheRateAndTheLockLimitAllow) {
    EXPECT_EQ(choose_snapshot_sizes(99, 8, unlimited).snapshot_bytes, 65528);
    EXPECT_EQ(choose_snapshot_sizes(99, 8, unlimited).buffer_bytes, 4 * mib);
    EXPECT_EQ(choose_snapshot_sizes(999, 2, unlimited).snapshot_bytes, 65528);
    EXPECT_EQ(choose_snapshot_sizes(999, 2, unlimited).buffer_bytes, 32 * mib);
    EXPECT_EQ(choose_snapshot_sizes(4096, 2, unlimited).snapshot_bytes, 32 * 1024);
    EXPECT_EQ(choose_snapshot_sizes(999, 256, unlimited).buffer_bytes, 2 * mib);
    // An ordinary user of an old host may lock 516 KiB for each CPU.
    EXPECT_EQ(choose_snapshot_sizes(99, 4, 4 * 516 * 1024).snapshot_bytes, 65528);
    EXPECT_EQ(choose_snapshot_sizes(999, 4, 4 * 516 * 1024).snapshot_bytes, 10 * 1024);
    EXPECT_EQ(choose_snapshot_sizes(999, 4, 4 * 516 * 1024).buffer_bytes, 512 * 1024);
}

TEST(PerfFlags, AreRecognisedInEverySpelling) {
    EXPECT_EQ(parse_perf_flags({"-F", "500"}).frequency_hz, 500);
    EXPECT_EQ(parse_perf_flags({"-gF500"}).frequency_hz, 500);
    EXPECT_EQ(parse_perf_flags({"--freq=500"}).frequency_hz, 500);
    EXPECT_TRUE(parse_perf_flags({"-c", "1000"}).sets_rate);
    EXPECT_EQ(parse_perf_flags({"--call-graph", "dwarf,8192"}).call_graph, "dwarf,8192");
    EXPECT_EQ(parse_perf_flags({"-g"}).call_graph, std::nullopt);
    EXPECT_EQ(parse_perf_flags({"-epage-faults"}).event, "page-faults");
    EXPECT_FALSE(parse_perf_flags({"-k", "mono"}).sets_other_clock);
    EXPECT_TRUE(parse_perf_flags({"-k", "realtime"}).sets_other_clock);
    EXPECT_FALSE(parse_perf_flags({"--", "ls", "-F"}).sets_rate);
    EXPECT_THROW(parse_perf_flags({"--switch-output=1G"}), UsageError);
}

TEST(PerfFlags, NameTheRegistersOfSnapshotsOnArm64) {
    const auto registers_for = [](const std::vector<std::string>& own, const PerfAttempt& attempt) {
        std::vector<std::string> words = perf_flags_for(1, {.perf_arguments = own}, attempt);
        std::erase_if(words, [](const std::string& word) { return !word.starts_with("--user-regs"); });
        return words;
    };
    const std::string all =
        "--user-regs=x0,x1,x2,x3,x4,x5,x6,x7,x8,x9,x10,x11,x12,x13,x14,x15,x16,x17,x18,x19,x20,x21,x22,x23,"
        "x24,x25,x26,x27,x28,x29,lr,sp,pc";
    const PerfAttempt snapshots{.sizes = SnapshotSizes{65528, mib}, .is_on_arm64 = true};
    EXPECT_THAT(registers_for({}, snapshots), ElementsAre(all));
    EXPECT_THAT(registers_for({"--call-graph", "dwarf,8192"}, snapshots), ElementsAre(all));
    EXPECT_THAT(registers_for({"--user-regs=sp,pc"}, snapshots), ElementsAre("--user-regs=sp,pc"));
    EXPECT_THAT(registers_for({}, {.is_on_arm64 = true}), IsEmpty());
    EXPECT_THAT(registers_for({}, {.sizes = snapshots.sizes, .is_on_arm64 = false}), IsEmpty());
}

TEST(PerfFailure, LeavesOutTheWarningAboutOurRegisters) {
    const std::string warning =
        "WARNING: The use of --call-graph=dwarf may require all the user registers, ...\n";
    EXPECT_STREQ(explain_perf_failure(warning + "No room\n", 255, "x").what(),
                 "perf record ended with status 255: No room");
}

TEST(PerfFailure, KeepsAnUnknownComplaintAndDropsTheUsage) {
    const Error error =
        explain_perf_failure("  Error: unknown switch `Y'\n\n Usage: perf record\n  -a", 129, "x");
    EXPECT_STREQ(error.what(), "perf record ended with status 129: Error: unknown switch `Y'");
    EXPECT_THAT(explain_perf_failure("  Error: unknown option `control'", 129, "x").fix(), HasSubstr("5.12"));
}

TEST(PerfFailure, TellsAHangUpFromAWrongFlag) {
    EXPECT_THAT(explain_perf_failure("[ perf record: Woken up ]", 129, "x").what(),
                HasSubstr("ended by signal 1"));
}

TEST(PerfFailure, KeepsTheComplaintBehindAListOfEndedThreads) {
    const std::string ended = "WARNING: Ignored open failure for pid 7\n";
    EXPECT_STREQ(explain_perf_failure(ended + ended + ended + "Error:\nNo room\n", 255, "x").what(),
                 "perf record ended with status 255: No room");
}

TEST(OutputPattern, PutsInThePidAndTheTime) {
    EXPECT_EQ(expand_pattern("a/%p-%t 100%.%%p%", 42, 86400 + 3661), "a/42-19700102-010101 100%.%p%");
    EXPECT_TRUE(pattern_has_pid("%p"));
    EXPECT_FALSE(pattern_has_pid("%%p%t"));
    EXPECT_FALSE(pattern_has_time("%%t%p"));
}

TEST(Retention, DropsWholePeriodsSoThatAnExitedJvmsFilesGoToo) {
    Retention retention{2};
    EXPECT_THAT(retention.add(0, "a0"), IsEmpty());
    EXPECT_THAT(retention.add(0, "b0"), IsEmpty());
    EXPECT_THAT(retention.add(5, "a5"), IsEmpty());
    EXPECT_THAT(retention.add(6, "a6"), ElementsAre("a0", "b0"));
}

TEST(Combine, AddsRecordingsSideBySideInTime) {
    const auto recording = [](std::chrono::nanoseconds start, const char* method) {
        Profile profile{{{"samples", "samples"}}, Detail::times};
        profile.info = {.start = start, .duration = 2s, .lost_samples = 1};
        profile.add({profile.push(empty_stack, profile.intern_frame(method, FrameKind::compiled)), 0, start},
                    3);
        return profile;
    };
    std::optional<Profile> all;
    combine(all, Profile{});
    combine(all, recording(20s, "Late.run"));
    combine(all, recording(10s, "Early.run"));

    EXPECT_EQ(all->total(), 6);
    EXPECT_EQ(all->info.start, 10s);
    EXPECT_EQ(all->info.duration, 12s);
    EXPECT_EQ(all->info.lost_samples, 2);
    EXPECT_EQ(all->samples()[1].time, 10s);
    EXPECT_EQ(all->name(all->frames_of(all->samples()[1].stack).front()), "Early.run");
}

TEST(Combine, KeepsTheLossesAndWarningsOfAPartWithoutSamples) {
    Profile empty;
    empty.info = {.lost_samples = 7, .warnings = {"All was lost"}};
    Profile full;
    full.add({full.push(empty_stack, full.intern_frame("Shop.main", FrameKind::compiled))}, 1);
    for (const auto& [first, second] : {std::pair{&empty, &full}, {&full, &empty}}) {
        std::optional<Profile> all;
        combine(all, *first);
        combine(all, *second);
        EXPECT_EQ(all->total(), 1);
        EXPECT_EQ(all->info.lost_samples, 7);
        EXPECT_THAT(all->info.warnings, ElementsAre("All was lost"));
    }
}

TEST(TypedTime, HasAUnitOrIsInSeconds) {
    EXPECT_EQ(parse_time(" 2.5 "), 2500ms);
    EXPECT_EQ(parse_time("5m"), 300s);
    EXPECT_EQ(parse_time("500 ms"), 500ms);
    for (const char* text : {"", "s", "-1", "1,5", "nan", "1e30", "5 days"}) {
        EXPECT_EQ(parse_time(text), std::nullopt) << text;
    }
}

}  // namespace
}  // namespace perf_java::test

#include <gmock/gmock.h>

#include <algorithm>

#include "formats/perf_data/repeated_records.h"
#include "stacks/unwind/arch.h"
#include "tests/perf_data/reading.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PerfRecords : public testing::Test {
protected:
    const pid_t pid_ = unused_pid();
    const pid_t other_ = pid_ + 1;
    const FileInTmp map_{".map", jit_map};
    Recording recording_ = jvm_recording();
};

std::vector<TestEvent> clock_and_faults(uint64_t clock_fields, uint64_t fault_fields) {
    return {{.fields = clock_fields}, {"page-faults", PERF_COUNT_SW_PAGE_FAULTS, fault_fields}};
}

TEST_F(PerfRecords, ASampleWithoutAChainIsItsAddress) {
    const Recording flat =
        jvm_recording({{.fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID}}).sample({0, {in_total, in_main}});
    const Profile profile = read_back(flat);
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Cart.total", 1}}));
    EXPECT_EQ(profile.total(1), 1000) << "the event's fixed period";
}

TEST_F(PerfRecords, OfSeveralEventsTheFirstIsKeptAndTheOthersAreNamed) {
    const uint64_t with_id = usual_fields | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
    const uint64_t marked = usual_fields | PERF_SAMPLE_IDENTIFIER;
    for (const auto& events : {clock_and_faults(with_id, with_id),
                               clock_and_faults(marked, marked | PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)}) {
        const Recording both = jvm_recording(events)
                                   .sample({.time = 10, .user = {in_price}, .period = 40, .event = 1})
                                   .sample({20, {in_main}});
        const Profile first = read_back(both);
        EXPECT_EQ(stacks_of(first), (Stacks{{"Shop.main", 1}}));
        EXPECT_THAT(first.info.warnings, ElementsAre(HasSubstr("cpu-clock, and dropped page-faults")));
        const Profile faults = read_back(both, {.event = "page-faults"});
        EXPECT_EQ(stacks_of(faults), (Stacks{{"Item.price", 40}}));
        EXPECT_THAT(faults.info.warnings, IsEmpty());
        EXPECT_THAT(refusal_of(both.file_layout(), {.event = "cycles"}),
                    HasSubstr("it has: cpu-clock, page-faults"));
    }
}

TEST_F(PerfRecords, AnEventWithoutSamplesIsNotTheFirst) {
    const uint64_t fields = usual_fields | PERF_SAMPLE_ID;
    const Recording recording = jvm_recording(clock_and_faults(fields, fields))
                                    .sample({.time = 10, .user = {in_main}, .period = 3, .event = 1});

    const Finished run = run_perf_java({"stackcollapse"}, recording.file_layout());

    EXPECT_EQ(run.out, "java;LShop:::main 3\n");
    EXPECT_EQ(run.err, "");
}

TEST_F(PerfRecords, PerfsDummyEventIsNotTheFirst) {
    const uint64_t fields = usual_fields | PERF_SAMPLE_ID;
    const Recording recording = jvm_recording({{"dummy:HG", PERF_COUNT_SW_DUMMY, fields}, {.fields = fields}})
                                    .sample({.time = 10, .user = {in_main}, .event = 1});
    EXPECT_EQ(read_back(recording).info.event, "cpu-clock");
}

TEST_F(PerfRecords, AGroupsLeaderCarriesTheCountsOfItsMembers) {
    const uint64_t fields = usual_fields | PERF_SAMPLE_ID | PERF_SAMPLE_READ;
    std::vector<TestEvent> events = clock_and_faults(fields, fields);
    events[0].read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED;
    const Recording group = jvm_recording(events)
                                .sample({.time = 10, .user = {in_main}, .counts = {100, 3}})
                                .sample({.time = 20, .user = {in_total}, .counts = {200, 3}})
                                .sample({.time = 30, .user = {in_price}, .counts = {300, 10}});
    EXPECT_EQ(stacks_of(read_back(group, {.event = "page-faults"})),
              (Stacks{{"Shop.main", 3}, {"Item.price", 7}}));
    EXPECT_EQ(read_back(group).total(1), 300);
}

TEST_F(PerfRecords, AThreadHasTheNameOfTheSamplesTime) {
    recording_.fork(5, pid_, pid_, other_).sample({.time = 10, .user = {in_main}, .tid = other_});
    recording_.sample({.time = 30, .user = {in_total}, .tid = other_}).end_round();
    recording_.name(20, pid_, other_, "worker 7").end_round();
    EXPECT_EQ(stacks_of(read_back(recording_), true),
              (Stacks{{"java;Shop.main", 1}, {"worker 7;Cart.total", 1}}));
}

TEST_F(PerfRecords, AThreadThatNoRecordNamesIsSpelledAsPerfDoes) {
    recording_.sample({.time = 10, .user = {in_main}, .tid = other_})
        .sample({.time = 20, .user = {1}, .pid = 0});
    EXPECT_EQ(stacks_of(read_back(recording_), true),
              (Stacks{{":" + std::to_string(other_) + ";Shop.main", 1}, {"swapper;[unknown]", 1}}));
}

TEST_F(PerfRecords, AChildHasItsParentsCodeUntilItCallsExec) {
    const FileInTmp childs_map{".map", "7000 100 LChild;::main\n", other_};
    recording_.fork(10, pid_, other_, other_).sample({.time = 20, .user = {in_main}, .pid = other_});
    recording_.name(30, other_, other_, "child", true).map({"//anon", 0x7000, 0x1000, 31, other_});
    recording_.sample({.time = 40, .user = {in_main}, .pid = other_}).sample({50, {in_main}});
    EXPECT_EQ(stacks_of(read_back(recording_), true),
              (Stacks{{"java;Shop.main", 2}, {"child;Child.main", 1}}));
}

TEST_F(PerfRecords, AReusedPidKeepsNothingOfItsLastOwner) {
    recording_.name(0, other_, other_, "old").map({.path = "/none/old.so", .start = 0x9000, .pid = other_});
    recording_.sample({.time = 10, .user = {0x9000}, .pid = other_}).exit(20, other_, other_);
    recording_.sample({.time = 21, .user = {0x9000}, .pid = other_});
    recording_.fork(30, pid_, other_, other_).sample({.time = 40, .user = {0x9000}, .pid = other_});
    EXPECT_EQ(stacks_of(read_back(recording_), true), (Stacks{{"old;[old.so]", 2}, {"java;[unknown]", 1}}));
}

TEST_F(PerfRecords, ALaterMappingReplacesOnlyThePartThatItCovers) {
    const std::vector<uint64_t> chain{0x13000, 0x12000, 0x11000, 0x10000};
    recording_.map({"/none/a.so", 0x10000, 0x4000})
        .sample({10, chain})
        .map({"/none/b.so", 0x11000, 0x1000, 20});
    recording_.map({.path = "/none/data", .start = 0x12000, .time = 20, .is_executable = false})
        .sample({30, chain});
    EXPECT_EQ(stacks_of(read_back(recording_)),
              (Stacks{{"[a.so];[a.so];[a.so];[a.so]", 1}, {"[a.so];[b.so];[unknown];[a.so]", 1}}));
}

TEST_F(PerfRecords, LostSamplesAreCountedOnceThoughPerfSumsThemUpAgain) {
    recording_.sample({10, {in_main}}).lost(20, 5).lost(30, 7);
    EXPECT_EQ(read_back(recording_).info.lost_samples, 12);
    recording_.record(PERF_RECORD_LOST_SAMPLES, 0, bytes_of(uint64_t{12}, -1, -1, uint64_t{0}));
    EXPECT_EQ(read_back(recording_).info.lost_samples, 12);
}

TEST_F(PerfRecords, AChainAtTheKernelsLimitGetsAWarning) {
    recording_.sample({10, std::vector(127, in_main)}).sample({20, std::vector(126, in_main)});
    EXPECT_THAT(
        read_back(recording_).info.warnings,
        ElementsAre(testing::AllOf(HasSubstr("1 stacks lack"), HasSubstr("kernel.perf_event_max_stack"))));
}

TEST_F(PerfRecords, AChainThatEndsInGeneratedCodeIsCountedAsCutAndLeftAsPerfHasIt) {
    const Profile profile = read_back(recording_.sample({10, {in_main}}));
    EXPECT_EQ(profile.info.cut_stacks, 1);
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Shop.main", 1}}));
}

TEST_F(PerfRecords, ASnapshotIsWalkedByItsFramePointersAndSaysSo) {
    if (native_arch() == nullptr) {
        GTEST_SKIP() << "This processor has no walker";
    }
    const Recording dwarf =
        jvm_recording({{.fields = usual_fields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER}})
            .sample({.time = 10,
                     .registers = {0x508, 0x500, in_price},
                     .stack = {0, 0x518, in_total, 0x508, in_main}});
    const Profile profile = read_back(dwarf);
    EXPECT_EQ(stacks_of(profile), (Stacks{{"[truncated];Shop.main;Cart.total;Item.price", 1}}));
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("walked by frame pointers only")));
}

TEST_F(PerfRecords, ASnapshotOfAnotherProcessorIsNotReadAsOurs) {
    const std::string other =
        native_arch() != nullptr && native_arch()->name == "aarch64" ? "x86_64" : "aarch64";
    const Recording dwarf =
        jvm_recording({{.fields = usual_fields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER}})
            .text_feature(6, other)
            .sample({.time = 10,
                     .user = {in_total},
                     .registers = {0x508, 0x500, in_price},
                     .stack = {0, 0x518, in_total, 0x508, in_main}});
    const Profile profile = read_back(dwarf);
    EXPECT_EQ(stacks_of(profile), (Stacks{{"[truncated];Cart.total", 1}}));
    EXPECT_EQ(profile.info.cut_stacks, 1);
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("of another processor (" + other + ")")));
}

TEST_F(PerfRecords, DeferredUserFramesJoinTheirSamplesOrAreMissed) {
    constexpr uint64_t deferred = -640;
    recording_.sample({10, {deferred, 7}})
        .sample({.time = 11, .user = {deferred, 7}, .tid = other_})
        .sample({12, {deferred, 7}})
        .deferred_chain(13, pid_, 7, {in_total, in_main})
        .deferred_chain(14, other_, 7, {in_price, in_main})
        .sample({15, {deferred, 8}});
    const Profile profile = read_back(recording_);
    EXPECT_EQ(stacks_of(profile),
              (Stacks{{"Shop.main;Cart.total", 2}, {"Shop.main;Item.price", 1}, {"[truncated]", 1}}));
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("1 stacks lack their user frames")));
}

TEST_F(PerfRecords, ALossCountsInOnePeriodOnly) {
    PerfStream stream{{.is_live = true}};
    stream.feed(recording_.lost(10, 5).sample({11, {in_main}}).lost(20, 2).lost_in_all(30, 8).pipe_layout());
    stream.drain(std::chrono::nanoseconds{15});
    EXPECT_EQ(stream.take().info.lost_samples, 5);
    stream.finish();
    EXPECT_EQ(stream.take().info.lost_samples, 3);
}

TEST_F(PerfRecords, SamplesOfManyBatchesKeepTheirStacksAndTheirOrder) {
    const std::vector<uint64_t> chains[] = {
        {in_main}, {in_total, in_main}, {in_price, in_total, in_main}, {in_price}, {in_price, in_main}};
    for (uint64_t time = 1; time <= 30'000; ++time) {
        recording_.sample({.time = time, .user = chains[time % 5], .tid = time % 3 == 0 ? pid_ : other_});
    }
    const Profile profile = read_back(recording_, {.detail = Detail::times});
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Shop.main", 6000},
                                          {"Shop.main;Cart.total", 6000},
                                          {"Shop.main;Cart.total;Item.price", 6000},
                                          {"Item.price", 6000},
                                          {"Shop.main;Item.price", 6000}}));
    EXPECT_TRUE(std::ranges::is_sorted(profile.samples(), {}, &Sample::time));
}

TEST_F(PerfRecords, PeriodsThatPassTheLargestNumberAreRefused) {
    for (uint64_t time = 1; time <= 10'000; ++time) {
        recording_.sample({.time = time, .user = {in_main}, .period = uint64_t{1} << 63});
    }
    EXPECT_THAT(refusal_of(recording_.file_layout()), HasSubstr("more than 2^64"));
}

TEST_F(PerfRecords, ALiveStreamHandsOutEachSpanOnce) {
    PerfStream stream{{.is_live = true}};
    stream.feed(recording_.sample({30, {in_total}}).sample({10, {in_main}}).lost(15, 2).pipe_layout());
    stream.drain(std::chrono::nanoseconds{20});
    const Profile first = stream.take();
    stream.finish();
    const Profile rest = stream.take();
    EXPECT_EQ(stacks_of(first), (Stacks{{"[truncated];Shop.main", 1}}));
    EXPECT_EQ(stacks_of(rest), (Stacks{{"[truncated];Cart.total", 1}}));
    EXPECT_EQ(first.info.lost_samples, 2);
    EXPECT_EQ(rest.info.lost_samples, 0);
}

TEST(RepeatedRecords, AreThoseWithTheSameTimeAndBytes) {
    RepeatedRecords repeats;
    const PerfRecord first{PERF_RECORD_SAMPLE, 0, "one thread"};
    const PerfRecord second{PERF_RECORD_SAMPLE, 0, "another"};
    EXPECT_FALSE(repeats.has_seen(first, 1000));
    EXPECT_FALSE(repeats.has_seen(first, 2000));
    EXPECT_TRUE(repeats.has_seen(first, 1000));
    EXPECT_FALSE(repeats.has_seen(second, 1000));
    EXPECT_FALSE(repeats.has_seen(first, 0) || repeats.has_seen(first, 0));
}

TEST_F(PerfRecords, LostSamplesGetAWarning) {
    EXPECT_THAT(read_back(recording_.sample({10, {in_main}}).lost(20, 7)).info.warnings,
                ElementsAre("perf lost 7 samples."));
}

TEST_F(PerfRecords, ARecorderOfOneProcessLeavesOutTheOthers) {
    recording_.sample({10, {in_main}});
    EXPECT_EQ(read_back(recording_, {.only_pid = unused_pid()}).total(), 1);
    EXPECT_EQ(read_back(recording_, {.only_pid = unused_pid() + 1, .is_live = true}).total(), 0);
}

}  // namespace
}  // namespace perf_java::test

#include <gmock/gmock.h>

#include "os/child.h"
#include "tests/perf_data/reading.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PerfLayouts : public testing::Test {
protected:
    const FileInTmp map_{".map", jit_map};
    Recording recording_ = jvm_recording()
                               .sample({10, {in_total, in_main}})
                               .end_round()
                               .sample({20, {in_price, in_total, in_main}})
                               .sample({30, {in_total, in_main}});
    const Stacks answer_{{"Shop.main;Cart.total", 2}, {"Shop.main;Cart.total;Item.price", 1}};
};

TEST_F(PerfLayouts, BothGiveTheStacksFromAFileOrAStream) {
    for (const std::string& bytes : {recording_.file_layout(), recording_.pipe_layout()}) {
        for (const Profile& profile :
             {read_as_file(bytes), read_as_stream(bytes, 1), read_as_stream(bytes, 4096)}) {
            EXPECT_EQ(stacks_of(profile), answer_);
            EXPECT_THAT(profile.info.warnings, IsEmpty());
        }
    }
}

TEST_F(PerfLayouts, BothTellWhereTheRecordingCameFrom) {
    recording_.text_feature(3, "shop-7");
    for (const std::string& bytes : {recording_.file_layout(), recording_.pipe_layout()}) {
        const ProfileInfo info = read_as_file(bytes).info;
        EXPECT_EQ(info.host, "shop-7");
        EXPECT_EQ(info.event, "cpu-clock");
        EXPECT_EQ(info.frequency_hz, 99);
        EXPECT_EQ(info.duration.count(), 20);
    }
}

TEST_F(PerfLayouts, RecordsMayStraddleCompressedOnesOfEitherType) {
    for (const uint32_t type : {81, 83}) {
        const Recording packed = Recording{recording_}.compress(7, type);
        EXPECT_EQ(stacks_of(read_as_file(packed.file_layout())), answer_);
        EXPECT_EQ(stacks_of(read_as_stream(packed.pipe_layout(), 5)), answer_);
    }
}

TEST_F(PerfLayouts, OneCompressedRecordMayHoldMegabytes) {
    for (int i = 0; i < 20'000; ++i) {
        recording_.sample({40, {in_main}});
    }
    EXPECT_EQ(read_back(recording_.compress(60'000)).total(), 20'003);
}

TEST_F(PerfLayouts, PassesOverUnknownRecordsAndDataThatFollowsARecord) {
    recording_.record(60, 0, "of the future...").record(200, 0, "");
    recording_.record(66, 0, bytes_of(16, 0)).bytes("tracepoint forms");
    recording_.record(71, 0, bytes_of(uint64_t{8})).bytes("Intel PT");
    const Profile profile = read_as_stream(recording_.sample({40, {in_main}}).pipe_layout(), 3);
    EXPECT_EQ(profile.total(), 4);
    EXPECT_THAT(profile.info.warnings, IsEmpty());
}

TEST_F(PerfLayouts, TheCommandTakesEitherLayoutOnStdinGzippedOrNot) {
    for (const std::string& bytes : {recording_.file_layout(), recording_.pipe_layout()}) {
        for (const char* source : {"cat", "gzip"}) {
            const Finished report = run_program(
                {"sh", "-c", R"("$0" | "$1" report - -o - --format folded)", source, built("perf-java")},
                bytes);
            EXPECT_EQ(report.out, "Shop.main;Cart.total 2\nShop.main;Cart.total;Item.price 1\n")
                << report.err;
        }
    }
}

TEST_F(PerfLayouts, AFileThatPerfNeverCompletedIsReadToItsEnd) {
    std::string bytes = recording_.file_layout();
    const size_t data_end = 104 + 8 + sizeof(perf_event_attr) + 16 + recording_.data_size();
    bytes.replace(48, 8, 8, '\0').resize(data_end);
    const Profile profile = read_as_file(bytes);
    EXPECT_EQ(stacks_of(profile), answer_);
    EXPECT_EQ(profile.info.event, "cpu-clock");
    EXPECT_THAT(profile.info.warnings,
                ElementsAre(HasSubstr("cut short at byte " + std::to_string(data_end))));
}

TEST_F(PerfLayouts, DamageEndsTheReadingAndSaysWhere) {
    const size_t good = recording_.pipe_layout().size();
    for (const std::string& damage :
         {std::string(64, '\0'), bytes_of(9, 4 << 16), std::string{"some text"}}) {
        const Profile profile =
            read_as_file(Recording{recording_}.bytes(damage).sample({40, {in_main}}).pipe_layout());
        EXPECT_EQ(stacks_of(profile), answer_);
        EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("damaged at byte " + std::to_string(good))));
    }
}

TEST_F(PerfLayouts, DamagedCompressionKeepsWhatCameBefore) {
    const Profile profile = read_back(Recording{recording_}.record(81, 0, "no zstd at all.."));
    EXPECT_EQ(stacks_of(profile), answer_);
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("zstd says")));
    EXPECT_THAT(refusal_of(recording_.compress(100).compress(100).pipe_layout()),
                HasSubstr("compressed data holds compressed data"));
}

TEST_F(PerfLayouts, RecordsThatAreTooShortAreCountedAndTheRestIsRead) {
    const uint64_t ip_ids_time_period = 1;
    recording_.record(PERF_RECORD_MMAP2, 0, "8 bytes.");
    recording_.record(PERF_RECORD_SAMPLE, 0,
                      bytes_of(ip_ids_time_period, ip_ids_time_period, ip_ids_time_period, ip_ids_time_period,
                               uint64_t{1} << 61));
    const Profile profile = read_back(recording_.sample({40, {in_main}}));
    EXPECT_EQ(profile.total(), 4);
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("Skipped 2 damaged records")));
}

TEST_F(PerfLayouts, TheCommandNamesTheCauseOfEachRefusalAndDrawsNothing) {
    const std::string good = recording_.file_layout();
    std::string of_threads = good;
    of_threads[72 + 3] |= 1;
    const std::pair<std::string, const char*> cases[] = {
        {"", "There is nothing in"},
        {"2ELIFREP" + good.substr(8), "the other byte order"},
        {"PERFFILE" + good.substr(8), "the first version of perf's format"},
        {good.substr(0, 60), "is damaged or cut short"},
        {good.substr(0, 300), "before its first sample"},
        {of_threads, "perf record --threads"},
        {"\x89PNG\r\n" + std::string(100, '\0'), "Cannot tell the format"},
        {jvm_recording().file_layout(), "There are no samples"}};
    const TempFolder folder;
    for (const auto& [bytes, cause] : cases) {
        const Finished report = run_perf_java({"report", "-", "-o", folder / "x.svg"}, bytes);
        EXPECT_EQ(report.status, 1) << cause;
        EXPECT_THAT(report.err, HasSubstr(cause));
        EXPECT_FALSE(try_read_file(folder / "x.svg"));
    }
}

TEST_F(PerfLayouts, MoreEventsThanPerfCouldRecordAreRefused) {
    EXPECT_THAT(refusal_of(Recording{std::vector<TestEvent>(65'537)}.pipe_layout()),
                HasSubstr("more than 65,536 events"));
}

TEST_F(PerfLayouts, SizesInTheHeaderCannotMakeUsAllocate) {
    for (const size_t field : {16, 24, 32, 40}) {
        const std::string bytes = recording_.file_layout().replace(field, 8, bytes_of(uint64_t{1} << 62));
        EXPECT_THAT(refusal_of(bytes), HasSubstr("is damaged or cut short")) << field;
    }
}

}  // namespace
}  // namespace perf_java::test

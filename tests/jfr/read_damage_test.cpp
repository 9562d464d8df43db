// Files that are cut, damaged, or made to be large.
#include <random>

#include "formats/jfr/read.h"
#include "os/error.h"
#include "tests/jfr/built_chunk.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

std::optional<Recording> read_or_refused(std::string_view bytes) {
    Input input{memory_file(bytes), "x.jfr"};
    std::optional<Recording> recording;
    failure_of([&] { recording = read_jfr(input, {.detail = Detail::times}); });
    return recording;
}

Finished folded_with_warnings(const std::string& file) {
    return run_perf_java({"report", "--format=folded"}, file);
}

TEST(JfrDamage, GivesTheWholeChunksWhereverAFileIsCut) {
    const std::string first = chunk_of_samples("pay", 5);
    const std::string file = first + chunk_of_samples("ship", 3);
    for (size_t size = 0; size < file.size(); size += size % first.size() < 80 ? 1 : 13) {
        const std::optional<Recording> recording = read_or_refused(file.substr(0, size));
        ASSERT_EQ(recording.has_value(), size >= first.size()) << size;
        if (recording) {
            EXPECT_EQ(recording->tracks[0].total(), 5);
            EXPECT_EQ(recording->info.warnings.size(), size == first.size() ? 0 : 1) << size;
        }
    }
    EXPECT_THAT(folded_with_warnings(file.substr(0, first.size() + 100)).err,
                HasSubstr("is incomplete: it is cut in chunk 2, after 100 of that chunk's"));
    EXPECT_THAT(refusal_of({"report"}, file.substr(0, 100)), HasSubstr("no whole chunk"));

    const std::string packed = gzipped(first) + gzipped(file);
    const Finished cut = folded_with_warnings(packed.substr(0, gzipped(first).size() + 40));
    EXPECT_EQ(cut.out, "app.Shop.main;app.Shop.pay 5\n");
    EXPECT_THAT(cut.err, HasSubstr("is incomplete"));
}

TEST(JfrDamage, LeavesOutADamagedChunkWholeAndReadsOn) {
    std::string damaged = chunk_of_samples("ship", 30);
    // The size of its last event.
    damaged[68 + 29 * static_cast<size_t>(damaged[68])] = 0;
    const Finished run =
        folded_with_warnings(chunk_of_samples("pay", 1) + damaged + chunk_of_samples("pay", 2));
    EXPECT_EQ(run.out, "app.Shop.main;app.Shop.pay 3\n");
    EXPECT_THAT(run.err, HasSubstr("chunk 2 is left out, since it is damaged at its byte"));
}

TEST(JfrDamage, CountsEventsThatAreTooShort) {
    BuiltChunk chunk;
    chunk.samples(2, chunk.stack({"main"}));
    for (int count = 0; count < 3; ++count) {
        chunk.event("jdk.ExecutionSample", "\1");
    }
    const Finished run = folded_with_warnings(chunk.bytes());
    EXPECT_EQ(run.out, "app.Shop.main 2\n");
    EXPECT_THAT(run.err, HasSubstr("has 3 damaged events"));
}

TEST(JfrDamage, RefusesWhatIsPastALimitAtOnce) {
    const std::string good = chunk_of_samples("pay", 1);
    EXPECT_THAT(refusal_of({"report"}, std::string{good}.replace(8, 8, big_endian(uint64_t{1} << 40, 8))),
                HasSubstr("the limit is 2 GiB"));
    EXPECT_THAT(refusal_of({"report"}, std::string{good}.replace(4, 2, big_endian(3, 2))),
                HasSubstr("the version 3.1"));
    EXPECT_THAT(refusal_of({"report"}, std::string{good}.replace(56, 8, big_endian(0, 8))),
                HasSubstr("its clock is damaged"));
    EXPECT_THAT(refusal_of({"report"}, BuiltChunk{}.bytes()), HasSubstr("There are no samples"));

    for (const char* fields : {"again:app.Loop", "many:[app.Empty"}) {
        BuiltChunk endless;
        endless.type("app.Empty", "");
        endless.type("app.Loop", fields);
        endless.constant("app.Loop", varint(uint64_t{1} << 50));
        EXPECT_THAT(refusal_of({"report"}, endless.bytes()), HasSubstr("its constants are damaged"));
    }
}

TEST(JfrDamage, RefusesNamesThatUnfoldWithoutEnd) {
    BuiltChunk chunk;
    const uint64_t method = chunk.method(std::string(60'000, 'C'), "run");
    std::string frames;
    constexpr uint64_t depth = 20'000;
    for (uint64_t line = 1; line <= depth; ++line) {
        frames += varints({method, line, 0, 0});
    }
    chunk.samples(1, chunk.constant("jdk.types.StackTrace", varints({0, depth}) + frames));
    EXPECT_THAT(refusal_of({"report"}, chunk.bytes()), HasSubstr("come to over 1 GiB"));
}

TEST(JfrDamage, NeverInventsSamplesFromChangedBytes) {
    const std::string file = chunk_of_samples("pay", 5) + chunk_of_samples("ship", 3);
    std::mt19937 random{19};
    int refusals_and_warnings = 0;
    for (int round = 0; round < 1'500; ++round) {
        std::string changed = file;
        changed[random() % changed.size()] = static_cast<char>(random());
        const std::optional<Recording> recording = read_or_refused(changed);
        refusals_and_warnings += !recording || !recording->info.warnings.empty() ? 1 : 0;
        EXPECT_LE(recording ? recording->tracks[0].total() : 0, 8);
    }
    EXPECT_GT(refusals_and_warnings, 300);
}

}  // namespace
}  // namespace perf_java::test

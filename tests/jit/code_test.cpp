#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "jit/kept_map.h"
#include "jit/map_lines.h"
#include "os/text.h"
#include "tests/jit/sample_code.h"

namespace perf_java::test {
namespace {

TEST(InlineRanges, HoldTheirRecordsAddressSoThatAReturnAddressNamesItsCall) {
    std::string map;
    append_map_lines(map, inlining_code(), parse_map_options("unfoldall,cleanclass"));
    EXPECT_EQ(map,
              "1000 9 com/ex/F::root\n"
              "1009 10 com/ex/F::root->com/ex/F::mid->com/ex/F::leaf\n"
              "1019 10 com/ex/F::root->com/ex/F::mid\n"
              "1029 17 com/ex/F::root\n");
}

TEST(InlineRanges, IgnoreRecordsThatMakeNoSense) {
    Code code = plain_code(0x1000, 0x20, "root");
    const std::vector<CodePosition> chain{{0, 7}};
    const std::vector<CodePosition> other{{0, 9}};
    InlineRangeBuilder builder{code};
    builder.add(0xfff, other);
    builder.add(0x1021, other);
    builder.add(0x1004, {});
    builder.add(0x1010, chain);
    builder.add(0x1008, other);
    builder.finish();
    EXPECT_EQ(code.chain_at(0x1000), chain);
    EXPECT_EQ(code.chain_at(0x1010), chain);
    EXPECT_EQ(code.chain_at(0x1011), std::vector<CodePosition>(1));
}

RC_GTEST_PROP(InlineRanges, GiveEachByteTheChainOfTheNextRecord, ()) {
    std::vector<PcRecord> records;
    const Code code = any_code(0x1000, records);
    for (uint64_t address = code.start; address < code.end(); ++address) {
        const auto next = std::ranges::lower_bound(records, address, {}, &PcRecord::pc);
        RC_ASSERT(code.chain_at(address) ==
                  (next == records.end() ? std::vector<CodePosition>(1) : next->chain));
    }
}

RC_GTEST_PROP(MapLines, TileTheCodeWithTheNameOfEachByte, ()) {
    std::vector<PcRecord> records;
    const Code code = any_code(0x1000, records);
    const MapOptions options{.unfold = static_cast<Unfold>(any_number(0, 4)), .annotate = true};
    std::string map;
    append_map_lines(map, code, options);

    uint64_t address = code.start;
    std::string last_name;
    for (const std::string_view line : split(map, "\n")) {
        const auto words = split(line, " ");
        const std::string name{line.substr(words[0].size() + words[1].size() + 2)};
        RC_ASSERT(*parse_integer<uint64_t>(words[0], 16) == address);
        const uint64_t end = address + *parse_integer<uint64_t>(words[1], 16);
        RC_ASSERT(end > address);
        for (; address < end; ++address) {
            RC_ASSERT(map_name_at(code, address, options) == name);
        }
        RC_ASSERT(name != last_name);
        last_name = name;
    }
    RC_ASSERT(address == code.end());
}

TEST(CodeTimeline, NamesAReusedAddressByTheSamplesTime) {
    CodeTimeline timeline;
    timeline.load(10ms, plain_code(0x1000, 0x80, "old"));
    timeline.unload(20ms, 0x1000);
    timeline.load(30ms, plain_code(0x1000, 0x40, "new"));

    EXPECT_EQ(name_at(timeline, 15ms, 0x1010), "old");
    EXPECT_EQ(name_at(timeline, 35ms, 0x1010), "new");
    EXPECT_EQ(name_at(timeline, 35ms, 0x1040), "");
    EXPECT_NE(timeline.find(15ms, 0x1010)->id, timeline.find(35ms, 0x1010)->id);
}

TEST(CodeTimeline, GivesASampleToCodeThatIsAnnouncedSoonAfter) {
    CodeTimeline timeline;
    timeline.load(60s, plain_code(0x1000, 0x40, "late"));
    EXPECT_EQ(name_at(timeline, 59s, 0x1000), "late");
    EXPECT_EQ(name_at(timeline, 50s, 0x1000), "");
}

TEST(CodeTimeline, LetsAStubLieInsideAnother) {
    CodeTimeline timeline;
    timeline.load(1ms, {0x1000, 0x100, "StubRoutines"});
    timeline.load(1ms, {0x1010, 0x10, "copy"});
    timeline.load(1ms, {0x1000, 0x8, "call"});
    timeline.unload(2ms, 0x1010);
    EXPECT_EQ(timeline.map_text({}),
              "1000 8 call\n1008 8 StubRoutines\n1010 10 copy\n1020 e0 StubRoutines\n");
}

TEST(CodeTimeline, IgnoresEmptyCodeAndCodeThatWrapsAround) {
    CodeTimeline timeline;
    EXPECT_EQ(timeline.load(1ms, plain_code(0x1000, 0, "empty")), nullptr);
    EXPECT_EQ(timeline.load(1ms, plain_code(UINT64_MAX - 1, 8, "wraps")), nullptr);
    EXPECT_EQ(timeline.map_text({}), "");
}

TEST(CodeTimeline, ForgetsOnlyWhatWasUnloadedBefore) {
    CodeTimeline timeline;
    timeline.load(10s, plain_code(0x1000, 0x10, "first"));
    timeline.load(10s, plain_code(0x2000, 0x10, "second"));
    timeline.unload(20s, 0x1000);
    timeline.unload(40s, 0x2000);
    timeline.forget_before(30s);
    EXPECT_EQ(name_at(timeline, 15s, 0x1000), "");
    EXPECT_EQ(name_at(timeline, 15s, 0x2000), "second");
}

RC_GTEST_PROP(CodeTimeline, AgreesWithAListOfEveryLoad, ()) {
    struct Life {
        uint64_t start;
        uint64_t end;
        std::chrono::seconds loaded;
        std::chrono::seconds unloaded = 1h;
    };
    CodeTimeline timeline;
    std::vector<Life> lives;
    // Wide steps reach the larger size classes.
    const uint32_t step = 1U << any_number(0, 20);
    for (std::chrono::seconds time{0}; time < 30s; ++time) {
        const uint64_t start = uint64_t{any_number(0, 40)} * step;
        const uint32_t size = any_number(0, 20) * step;
        for (Life& life : lives) {
            if (size == 0 ? life.start == start : life.start < start + size && start < life.end) {
                life.unloaded = std::min(life.unloaded, time);
            }
        }
        if (size == 0) {
            timeline.unload(time, start);
        } else {
            timeline.load(time, plain_code(start, size, std::to_string(lives.size())));
            lives.push_back({start, start + size, time});
        }
    }
    for (int question = 0; question < 40; ++question) {
        const std::chrono::seconds time{any_number(0, 32)};
        const uint64_t address = any_number(0, 60 * step);
        const auto life = std::ranges::find_if(lives, [&](const Life& one) {
            return one.start <= address && address < one.end && one.unloaded > time;
        });
        const bool is_known = life != lives.end() && life->loaded <= time + CodeTimeline::latest_event;
        RC_ASSERT(name_at(timeline, time, address) == (is_known ? std::to_string(life - lives.begin()) : ""));
    }
}

TEST(KeptMap, IsTheTimelinesMapAfterAnyChanges) {
    std::mt19937 random{1};
    CodeTimeline timeline;
    KeptMap kept;
    for (int step = 0; step < 3000; ++step) {
        Code code{.start = 0x1000 * (random() % 400), .size = uint32_t{0x800} << random() % 9};
        if (random() % 3 == 0) {
            code.stub_name = "stub " + std::to_string(step);
        } else {
            code.methods = {std::make_shared<const Method>(Method{"La/B;", "m" + std::to_string(step)})};
        }
        if (random() % 4 == 0) {
            kept.note_change(timeline, code.start, code.start);
            timeline.unload({}, code.start);
        } else {
            kept.note_change(timeline, code.start, code.end());
            timeline.load({}, code);
        }
        const MapOptions options{.dotted_class = step / 500 % 2 == 1};
        ASSERT_EQ(kept.text(timeline, options), timeline.map_text(options)) << step;
    }
}

}  // namespace
}  // namespace perf_java::test

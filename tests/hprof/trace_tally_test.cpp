#include "record/hprof/trace_tally.h"

#include <gmock/gmock.h>

#include "formats/hprof/writer.h"
#include "os/text.h"
#include "record/hprof/thread_roll.h"

namespace perf_java::hprof {
namespace {

class HprofTally : public testing::Test {
protected:
    /// `stack` is from the root. A word that begins with a capital is a method of `ex.F`, and what follows
    /// its first letter is its line.
    void add(std::string_view stack, uint64_t count) {
        StackId id = empty_stack;
        for (const std::string_view word : split(stack, ";")) {
            const Method method{"Lex/F;", std::string{word[0]}, "()V", "F.java"};
            const uint32_t line = parse_integer<uint32_t>(word.substr(1)).value_or(0);
            const FrameKind kind = word == inlined_code_frame_name   ? FrameKind::inlined
                                   : word == "[unknown Java method]" ? FrameKind::compiled
                                                                     : FrameKind::native;
            id = profile.push(id, std::isupper(word[0]) != 0
                                      ? profile.intern(method, {.kind = FrameKind::compiled, .line = line})
                                      : profile.intern_frame(word, kind));
        }
        profile.add({id}, count);
    }

    /// The text after the header, without the date.
    std::string text_of(TraceDetail detail, double cutoff = 0, size_t most_rows = 100) {
        TraceTally tally{detail, [](auto values) { return TraceTally::Amount{values[0], values[0]}; },
                         most_rows};
        tally.add(profile, [](const Thread&, std::string_view) { return 200001; });
        TraceTable traces{detail};
        std::string text;
        const auto writer = make_text_writer([&](std::string_view bytes) { text += bytes; }, traces, {});
        text.clear();
        const TraceTally::Result result = tally.take(traces, cutoff);
        omissions = result.omissions;
        writer->cpu_samples(result.ranking);
        EXPECT_EQ(tally.take(traces, 0).ranking.total, 0);
        return text.erase(text.find(") ", text.find("BEGIN")) + 1, 25);
    }

    Profile profile;
    TraceTally::Omissions omissions;
};

TEST_F(HprofTally, KeepsTheInnermostJavaFramesAndCountsWhatHasNone) {
    add("start_thread;A1;B2;C3;memcpy", 5);
    add("start_thread;D4;B2;call_stub;C3;[inlined code]", 1);
    add("A1;[unknown Java method]", 3);
    add("A1;[frames in the heap];E", 2);
    add("A9", 1);
    add("start_thread;collect", 40);
    add("[truncated];memcpy", 7);
    add("[unsampled]", 10);

    EXPECT_EQ(text_of({.depth = 2}, 0.1),
              "TRACE 300000:\n\t<empty>\n"
              "TRACE 300001:\n\tex.F.C(F.java:3)\n\tex.F.B(F.java:2)\n"
              "TRACE 300002:\n\t[unknown].[unknown](<Unknown Source>:Unknown line)\n\tex.F.A(F.java:1)\n"
              "TRACE 300003:\n\tex.F.E(F.java:Unknown line)\n"
              "CPU SAMPLES BEGIN (total = 12)\n"
              "rank   self  accum   count trace method\n"
              "   1 50.00% 50.00%       6 300001 ex.F.C\n"
              "   2 25.00% 75.00%       3 300002 [unknown].[unknown]\n"
              "   3 16.67% 91.67%       2 300003 ex.F.E\n"
              "CPU SAMPLES END\n");
    EXPECT_EQ(omissions.outside_java, 40);
    EXPECT_EQ(omissions.unseen, 17);
}

TEST_F(HprofTally, AddsUpWhatDiffersOnlyInDetailThatIsLeftOut) {
    add("A1", 1);
    add("A2", 2);
    EXPECT_THAT(text_of({.has_lines = false, .has_threads = true}),
                testing::AllOf(testing::HasSubstr("TRACE 300001: (thread=200001)\n"),
                               testing::HasSubstr("   1 100.00% 100.00%       3 300001 ex.F.A\n")));
    EXPECT_THAT(text_of({.depth = 0}), testing::HasSubstr("       3 300000 <none>\n"));
}

TEST_F(HprofTally, ShortensNewTracesOnceItIsFull) {
    add("A;C", 8);
    add("B;C", 2);
    add("D;C", 1);
    EXPECT_THAT(text_of({}, 0, 1),
                testing::HasSubstr("       8 300001 ex.F.C\n   2 27.27% 100.00%       3 300002 ex.F.C\n"));
    EXPECT_EQ(omissions.shortened, 3);
}

TEST(HprofThreadRoll, TellsThreadsWithOneIdApartAndForgetsThoseLongEnded) {
    ThreadRoll roll;
    roll.add({.number = 1, .name = "main", .tid = 50});
    roll.add({.number = 2, .name = "Finalizer"});
    roll.note_end(1);
    roll.add({.number = 3, .name = "DestroyJavaVM", .tid = 50});
    roll.forget_ended();

    EXPECT_EQ(roll.find(50, "main"), 1);
    EXPECT_EQ(roll.find(50, "renamed"), 1);
    EXPECT_EQ(roll.find(50, "DestroyJavaVM"), 3);
    EXPECT_EQ(roll.find(51, "Finalizer"), 2);
    EXPECT_EQ(roll.find(52, "stranger"), 0);
    roll.forget_ended();
    EXPECT_EQ(roll.find(50, "renamed"), 3);
}

}  // namespace
}  // namespace perf_java::hprof

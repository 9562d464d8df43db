#include "tests/unwind/arm64_walk.h"

namespace perf_java::test {
namespace {

class Arm64Native : public Arm64Walk {
protected:
    /// `words`, and the frames from the JNI wrapper's on. The wrapper's fp points two words past `words`.
    StackWords under_jni(StackWords words) const {
        words.insert(words.end(), {junk, junk, junk, into_outer});
        return under_outer(words);
    }
    /// As /proc gives them.
    static Registers blocked_at(uint64_t pc) { return {.pc = pc, .sp = stack_start}; }

    uint64_t into_jni = jni_wrapper + 4;
    std::string from_jni = "jni < " + from_outer;
};

TEST_F(Arm64Native, FindsTheCallerAtEveryInstructionWithTablesAndWithout) {
    for (const uint64_t function : {Arm64Library::function, Arm64Library::bare_function}) {
        for (const int offset : {0, 16}) {
            EXPECT_EQ(frames(at(function + offset, into_jni, slot(2)), under_jni({})), "native < " + from_jni)
                << offset;
        }
        const StackWords words = under_jni({slot(6), into_jni, junk, stale});
        for (const int offset : {4, 8, 12}) {
            EXPECT_EQ(frames(at(function + offset, function + 12, slot(0)), words), "native < " + from_jni)
                << offset;
        }
        EXPECT_EQ(frames(called_from(function + 12, slot(0)), words), "native < native < " + from_jni);
    }
}

TEST_F(Arm64Native, FollowsAFunctionThatHasMovedItsStack) {
    EXPECT_EQ(frames(called_from(Arm64Library::allocating + 12, slot(2)),
                     under_jni({junk, stale, slot(8), into_jni, junk, junk})),
              "native < native < " + from_jni);
}

TEST_F(Arm64Native, KeepsTheCallerInAnEpilogueThatTheTablesLeaveOut) {
    EXPECT_EQ(
        frames(at(Arm64Library::allocating + 20, into_jni, slot(6)), under_jni({junk, stale, junk, junk})),
        "native < " + from_jni);
    EXPECT_EQ(frames(at(Arm64Library::allocating + 24, into_jni, slot(2)), under_jni({})),
              "native < " + from_jni);
}

TEST_F(Arm64Native, KeepsTheCallerOfATailCallWithoutTables) {
    const uint64_t caller = Arm64Library::function + 12;
    const std::string expected = "native < native < " + from_jni;
    EXPECT_EQ(frames(at(Arm64Library::tail_call, junk, slot(0)),
                     under_jni({slot(4), caller, junk, junk, slot(10), into_jni, junk, junk})),
              expected);
    EXPECT_EQ(
        frames(at(Arm64Library::tail_call + 4, caller, slot(0)), under_jni({slot(6), into_jni, junk, junk})),
        expected);
}

TEST_F(Arm64Native, KeepsTheCallerOfALinkageStub) {
    EXPECT_EQ(frames(at(Arm64Library::linkage, Arm64Library::function + 12, slot(0)),
                     under_jni({slot(6), into_jni, junk, junk})),
              "native < native < " + from_jni);
}

TEST_F(Arm64Native, LeavesCodeThatHasNeitherTablesNorAnEnd) {
    const uint64_t endless = Arm64Library::endless + 4;
    // Its record lies at the bottom of its frame, so the sp of its caller has to be worked out.
    EXPECT_EQ(frames(at(endless, endless, slot(0)), under_jni({slot(4), Arm64Library::function + 12, junk,
                                                               stale, slot(10), into_jni, junk, junk})),
              "native < native < " + from_jni);
    // An fp that still points to the wrapper's frame must not hide the wrapper.
    EXPECT_EQ(frames(at(endless, endless, slot(4)), under_jni({into_jni, junk})),
              "native < [native frames] < " + from_jni);
    EXPECT_EQ(frames(at(endless, into_jni, slot(2)), under_jni({})), "native < " + from_jni);
}

TEST_F(Arm64Native, FindsTheCallerOfABlockedThreadsLeafWithoutLr) {
    const auto called_by = [&](uint64_t caller) {
        return frames(blocked_at(Arm64Library::system_call + 4),
                      under_jni({slot(4), caller + 12, junk, stale, slot(10), into_jni, junk, junk}));
    };
    EXPECT_EQ(called_by(Arm64Library::outer_function), "native < native < native < " + from_jni);
    // What `function` calls makes no call of the leaf.
    EXPECT_EQ(called_by(Arm64Library::function), "native < [native frames] < native < " + from_jni);
}

TEST_F(Arm64Native, KnowsThatAThreadIsInASystemCall) {
    const std::string stack = FakeJvm::words(under_jni({}));
    EXPECT_TRUE(walk(at(Arm64Library::system_call + 4, into_jni, slot(2)), stack).is_in_own_call);
    EXPECT_FALSE(walk(at(Arm64Library::system_call + 8, into_jni, slot(2)), stack).is_in_own_call);
}

TEST_F(Arm64Native, TreatsTheFrameUnderASignalHandlerAsALeaf) {
    constexpr size_t first_register = (128 + 184) / 8;
    StackWords words(80, junk);
    words[first_register + arm64::lr] = into_outer;
    words[first_register + arm64::sp] = slot(80);
    words[first_register + 32] = leaf + 8;
    EXPECT_EQ(frames(called_from(Arm64Library::signal_return), under_outer(words)),
              "native < native < leaf < " + from_outer);
    for (const int offset : {0, 4, 8}) {
        EXPECT_EQ(frames(at(Arm64Library::signal_return + offset, stale), under_outer(words)),
                  "native < leaf < " + from_outer)
            << offset;
    }
}

TEST_F(Arm64Native, KnowsAThreadsFirstCode) {
    EXPECT_EQ(frames(called_from(Arm64Library::musl_thread_start), {junk}), "native < native < root");
    EXPECT_EQ(frames(called_from(Arm64Library::endless + 4, slot(0)), {0, 0}), "native < native < root");
    // Out of `clone`, the parent gets the child's id and the child 0.
    const auto cloned = [&](uint64_t result) {
        return frames(
            at(Arm64Library::system_call + 8, into_jni, slot(2), {{arm64::x0, result}, {arm64::x8, 220}}),
            under_jni({}));
    };
    EXPECT_EQ(cloned(77), "native < " + from_jni);
    EXPECT_EQ(cloned(0), "native < root");
}

TEST(Arm64Registers, ComeInPerfsOrderWithOrWithoutTheVectorLength) {
    const std::vector<uint64_t> values{1, 2, 3, 4, 5, 6};
    const uint64_t mask = 1 << 12 | uint64_t{0xf} << 29;
    for (const uint64_t vector_length : {uint64_t{0}, uint64_t{1} << 46}) {
        const std::optional<Registers> registers = arm64::registers_from_perf(mask | vector_length, values);
        ASSERT_TRUE(registers);
        EXPECT_EQ((std::vector{registers->general[arm64::x12], registers->fp, registers->general[arm64::lr],
                               registers->sp, registers->pc}),
                  (std::vector<uint64_t>{1, 2, 3, 4, 5}));
    }
    EXPECT_FALSE(arm64::registers_from_perf(0b11, values));
}

}  // namespace
}  // namespace perf_java::test

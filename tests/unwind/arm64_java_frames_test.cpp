#include "tests/unwind/arm64_walk.h"

namespace perf_java::test {
namespace {

TEST_F(Arm64Walk, FindsTheCallerAtEveryInstructionOfACompiledMethod) {
    const StackWords unwritten(4, stale);
    const StackWords frame{stale, stale, junk, into_outer};
    const StackWords with_pushes{stale, stale, stale, stale, junk, into_outer};
    const uint64_t own = leaf + 24;
    const std::vector<std::tuple<std::vector<int>, StackWords, uint64_t>> states{
        {{0, 4, 8}, {}, into_outer},
        {{12}, unwritten, into_outer},
        {{16}, frame, into_outer},
        {{20, 24}, with_pushes, own},
        {{28}, frame, own},
        {{32}, unwritten, into_outer},
        // The return, and the way out of its poll.
        {{36, 40, 44, 48, 52, 56, 60}, {}, into_outer},
        // A rethrow.
        {{64}, frame, own},
        {{68}, unwritten, into_outer},
        {{72}, {}, into_outer},
        // A trampoline, and a call that C1 makes by a jump.
        {{76, 80, 84, 88}, frame, own}};
    for (const auto& [offsets, words, lr] : states) {
        for (const int offset : offsets) {
            EXPECT_EQ(frames(at(leaf + offset, lr), under_outer(words)), "leaf < " + from_outer) << offset;
        }
    }
}

TEST_F(Arm64Walk, FindsTheCallerOfAMethodWithALargeFrameAndNoEnd) {
    for (const auto& [offset, count] :
         {std::pair{4, 0}, {8, 0}, {12, 1022}, {16, 1024}, {20, 1022}, {24, 1022}}) {
        StackWords words(count, stale);
        words.insert(words.end(), {junk, into_outer});
        EXPECT_EQ(frames(at(large + offset, stale, junk, {{arm64::x8, 0x1ff0}}), under_outer(words)),
                  "large < " + from_outer)
            << offset;
    }
    EXPECT_EQ(frames(at(large, into_outer), under_outer({})), "large < " + from_outer);
}

TEST_F(Arm64Walk, FindsTheCallerBetweenAPushAndAPopFarFromAnyCall) {
    EXPECT_EQ(frames(at(lengthy, junk), under_outer({junk, junk, junk, junk, junk, into_outer})),
              "lengthy < " + from_outer);
}

TEST_F(Arm64Walk, KeepsTheCallerOfAMethodThatIsClosedToCalls) {
    EXPECT_EQ(frames(at(closed, into_outer), under_outer({})), "closed < " + from_outer);
}

TEST_F(Arm64Walk, NamesNoCallerOfTheSafepointHandlerUntilThatHasItsReturnAddress) {
    EXPECT_EQ(frames(at(safepoint, stale), under_outer({})), "SafepointBlob < lost");
    EXPECT_EQ(frames(at(safepoint + 8, stale, slot(0)), under_outer({junk, stale})), "SafepointBlob < lost");
    for (const int offset : {12, 16}) {
        EXPECT_EQ(frames(at(safepoint + offset, stale, slot(0)), under_outer({junk, into_outer})),
                  "SafepointBlob < " + from_outer);
    }
}

TEST_F(Arm64Walk, FollowsCallsThatHaveNoRecord) {
    EXPECT_EQ(frames(called_from(leaf + 24), under_outer({junk, stale, junk, stale, junk, into_outer})),
              "native < leaf < " + from_outer);
    EXPECT_EQ(frames(at(intrinsics, leaf + 28), under_outer({junk, stale, junk, into_outer})),
              "StubRoutines (2) < leaf < " + from_outer);
}

TEST_F(Arm64Walk, CutsTheSignatureOffAReturnAddressWhateverTheSizeOfAnAddress) {
    // With pages of 16 KiB an address may have 47 bits, and with 4 or 64 KiB 48.
    for (const int bits : {47, 48}) {
        address_bits = bits;
        const uint64_t signature = uint64_t{0x5b} << bits;
        StackWords words = under_outer({junk, junk, junk, into_outer | signature});
        words.at(7) |= signature;
        EXPECT_EQ(frames(at(leaf + 28, junk), words), "leaf < " + from_outer);
        EXPECT_EQ(frames(at(leaf + 8, into_outer | signature), under_outer({})), "leaf < " + from_outer);
    }
}

TEST_F(Arm64Walk, TakesTheRealPcOfADeoptimisedFrame) {
    StackWords words = under_outer({});
    words[0] = outer + 4;
    EXPECT_EQ(frames(at(leaf + 8, outer + 20), words), "leaf < inner < middle < " + from_outer);
    for (const int offset : {20, 24}) {
        EXPECT_EQ(frames(at(outer + offset, outer + 20), words), from_outer);
    }
}

TEST_F(Arm64Walk, KeepsTheCallerOfCodeThatOnlyJumpsOn) {
    EXPECT_EQ(frames(at(vtable, into_outer), under_outer({})), "vtable chunks < " + from_outer);
    EXPECT_EQ(frames(at(linker, into_outer), under_outer({})), "linkToStatic < " + from_outer);
}

TEST_F(Arm64Walk, FindsTheCallerAtEveryInstructionOfAnAdapter) {
    const std::string expected = "I2C/C2I adapters < " + from_outer;
    for (const int offset : {0, 20, 24}) {
        EXPECT_EQ(frames(at(adapter + offset, into_outer), under_outer({})), expected) << offset;
    }
    for (const int offset : {4, 8, 12, 16}) {
        EXPECT_EQ(frames(at(adapter + offset, stale, slot(0)), under_outer({junk, into_outer})), expected)
            << offset;
    }
    for (const int offset : {28, 32}) {
        EXPECT_EQ(frames(at(adapter + offset, into_outer), under_outer({stale, stale})), expected) << offset;
    }
    EXPECT_EQ(frames(called_from(adapter + 12, slot(0)), under_outer({junk, into_outer})),
              "native < " + expected);
}

TEST_F(Arm64Walk, LeavesAStubThatMovesSpAndKeepsItsReturnAddressInLr) {
    for (const auto& [offset, count] : {std::pair{0, 0}, {4, 4}, {8, 4}, {12, 8}, {16, 4}, {20, 0}}) {
        EXPECT_EQ(frames(at(intrinsics + offset, into_outer, junk, {{arm64::x8, -32}}),
                         under_outer(StackWords(count, stale))),
                  "StubRoutines (2) < " + from_outer)
            << offset;
    }
}

TEST_F(Arm64Walk, LeavesAStubThatNeverReturnsByItsFramePointer) {
    EXPECT_EQ(frames(called_from(intrinsics + 56, slot(2)), under_outer({junk, stale, junk, into_outer})),
              "native < StubRoutines (2) < " + from_outer);
}

TEST_F(Arm64Walk, DoesNotTakeAStubForItsOwnCaller) {
    EXPECT_EQ(frames(at(intrinsics + 56, intrinsics + 56, slot(0)), under_outer({junk, into_outer})),
              "StubRoutines (2) < " + from_outer);
    EXPECT_EQ(frames(at(intrinsics + 56, intrinsics + 56, junk), under_outer({junk, into_outer})),
              "StubRoutines (2) < lost");
}

TEST_F(Arm64Walk, DoesNotTakeWhatARuntimeStubHasPushedForItsFrame) {
    EXPECT_EQ(frames(called_from(runtime_stub + 12), under_outer({0, runtime_stub + 12, junk, into_outer})),
              "native < _new_instance_Java < " + from_outer);
}

TEST_F(Arm64Walk, FollowsAnExceptionOnItsWayToAHandler) {
    Registers registers = called_from(intrinsics + 32);
    registers.general[arm64::x19] = into_outer;
    EXPECT_EQ(frames(registers, under_outer({})), "native < StubRoutines (2) < " + from_outer);
    EXPECT_EQ(frames(at(exception_stub, junk), under_outer({junk, leaf + 16, junk, junk, junk, into_outer})),
              "handle_exception_from_callee Runtime1 stub < leaf < " + from_outer);
}

TEST_F(Arm64Walk, FindsTheFrameOfAJniWrapperThatHasPushedItsArguments) {
    EXPECT_EQ(frames(called_from(jni_wrapper + 4, slot(2)), under_outer({junk, stale, junk, into_outer})),
              "native < jni < " + from_outer);
    EXPECT_EQ(frames(called_from(jni_wrapper + 12, slot(4)),
                     under_outer({junk, junk, junk, stale, junk, into_outer})),
              "native < jni < " + from_outer);
}

class Arm64Interpreter : public Arm64Walk {
protected:
    /// `below`, and a frame of `slow` of twelve words and two locals. fp is to point at its word 10.
    StackWords interpreted(StackWords below, uint64_t index = 7) {
        below.insert(below.end(), {junk, jvm.bytecode(slow, index), 0, 0, 0, 0, 0, slow, 0,
                                   slot(below.size() + 14), junk, into_outer, junk, stale});
        return under_outer(below);
    }

    std::string from_slow = "slow:10 < " + from_outer;
};

TEST_F(Arm64Interpreter, NamesACallerAndItsLine) {
    EXPECT_EQ(frames(at(leaf + 8, return_entry, slot(10)), interpreted({})), "leaf < " + from_slow);
    EXPECT_EQ(frames(at(leaf + 8, return_entry, slot(10)), interpreted({}, 8)),
              "leaf < slow:11 < " + from_outer);
}

TEST_F(Arm64Interpreter, TakesTheLineOfARunningMethodFromItsRegister) {
    EXPECT_EQ(
        frames(at(with_barrier, stale, slot(10), {{arm64::x22, jvm.bytecode(slow, 8)}}), interpreted({})),
        "slow:11 < " + from_outer);
}

TEST_F(Arm64Interpreter, FindsACallerWhoseSpLiesBelowItsCalleesFrame) {
    const StackWords callee{junk, jvm.bytecode(slow, 8), 0,        0,           0, 0, 0, slow,
                            0,    slot(0) - 64,          slot(22), return_entry};
    EXPECT_EQ(frames(at(with_barrier, stale, slot(10)), interpreted(callee)), "slow:11 < " + from_slow);
}

TEST_F(Arm64Interpreter, NamesAMethodWhileItsFrameIsBuilt) {
    const auto entering = [&](int offset, uint64_t fp, uint64_t sender_sp) {
        return at(method_entry + offset, into_outer, fp,
                  {{arm64::x12, slow}, {arm64::x19, sender_sp}, {arm64::x13, slot(0)}});
    };
    for (const auto& [offset, count] : {std::pair{0, 0}, {4, 2}, {8, 14}, {12, 14}, {16, 14}}) {
        EXPECT_EQ(frames(entering(offset, junk, slot(count)), under_outer(StackWords(count, stale))),
                  from_slow)
            << offset;
    }
    StackWords words = interpreted({});
    EXPECT_EQ(frames(entering(28, slot(10), junk), words), from_slow);
    words.at(9) = slot(12);
    EXPECT_EQ(frames(entering(20, slot(10), slot(14)), words), from_slow);
    EXPECT_EQ(frames(entering(24, slot(10), slot(14)), words), from_slow);
}

TEST_F(Arm64Interpreter, GivesAMethodsLastInstructionsToItsCaller) {
    const auto leaving = [&](int offset, uint64_t lr, uint64_t fp, uint64_t sender_sp) {
        return at(method_exit + offset, lr, fp, {{20, sender_sp}});
    };
    EXPECT_EQ(frames(leaving(4, stale, slot(10), slot(14)), interpreted({})), from_slow);
    EXPECT_EQ(frames(leaving(8, stale, slot(0), slot(4)), under_outer({junk, into_outer, junk, stale})),
              from_outer);
    EXPECT_EQ(frames(leaving(12, into_outer, junk, slot(2)), under_outer({junk, stale})), from_outer);
    EXPECT_EQ(frames(leaving(16, into_outer, junk, slot(0)), under_outer({})), from_outer);
    EXPECT_EQ(frames(leaving(20, stale, slot(10), junk), interpreted({})), from_slow);
}

TEST_F(Arm64Interpreter, LooksPastTheFrameOfABarrier) {
    const StackWords words = interpreted({slot(12), stale});
    EXPECT_EQ(frames(at(with_barrier + 4, stale, slot(12)), words), from_slow);
    for (const int offset : {8, 12, 16}) {
        EXPECT_EQ(frames(at(with_barrier + offset, stale, slot(0)), words), from_slow) << offset;
    }
    EXPECT_EQ(frames(called_from(with_barrier + 12, slot(0)), words), "native < " + from_slow);
    EXPECT_EQ(frames(at(with_barrier + 20, stale, slot(10)), interpreted({})), from_slow);
}

TEST_F(Arm64Interpreter, LeavesAnEntryThatBuildsNoFrame) {
    EXPECT_EQ(frames(at(math_entry, into_outer, junk, {{arm64::x12, slow}, {arm64::x19, slot(2)}}),
                     under_outer({junk, stale})),
              from_slow);
    Registers registers = called_from(math_entry + 12);
    registers.general.at(23) = return_entry;
    registers.fp = slot(12);
    EXPECT_EQ(frames(registers, interpreted({junk, junk})), "native < " + from_slow);
    registers.general.at(23) = into_outer;
    EXPECT_EQ(frames(registers, under_outer({})), "native < " + from_outer);
    // Its callee has that register in use.
    EXPECT_EQ(frames(at(Arm64Library::function + 12, junk, slot(0)),
                     interpreted({slot(14), math_entry + 12, return_entry, junk})),
              "native < " + from_slow);
}

TEST_F(Arm64Walk, TakesAVirtualThreadsOlderFramesFromItsChunks) {
    const auto walked = [&] {
        return frames(at(leaf + 8, intrinsics + 60, slot(2)),
                      under_outer({junk, stale, junk, run + 4, junk, junk, junk, into_outer}));
    };
    EXPECT_EQ(walked(), "leaf < [frames in the heap] < enterSpecial < run < " + from_outer);

    // A compiled frame with a signed return address, an interpreted one with two locals, and the oldest.
    chunks = {FakeJvm::words({junk, into_outer | uint64_t{0x5b} << 48,
                              junk, junk,
                              12,   return_entry,
                              junk, jvm.bytecode(slow, 8),
                              3,    0,
                              0,    0,
                              0,    slow,
                              0,    4,
                              junk, enter + 4,
                              junk, junk,
                              junk, junk,
                              junk, junk})};
    EXPECT_EQ(walked(), "leaf < outer < slow:11 < enter < enterSpecial < run < " + from_outer);
}

TEST_F(Arm64Walk, SaysThatASnapshotIsTooShortWhereverItEnds) {
    StackWords words = under_outer({junk, junk, junk, into_outer});
    for (words.pop_back(); !words.empty(); words.pop_back()) {
        const std::string text = frames(at(leaf + 28, leaf + 24), words);
        ASSERT_TRUE(text.ends_with("cut")) << text;
        EXPECT_TRUE(("leaf < " + from_outer).starts_with(text.substr(0, text.size() - 3))) << text;
    }
}

TEST_F(Arm64Walk, StopsRatherThanReturnToAPlaceThatCannotCallJava) {
    for (const uint64_t address :
         {junk, uint64_t{0}, outer + 12, leaf + 24, vtable + 4, Arm64Library::function + 12}) {
        EXPECT_EQ(frames(at(leaf + 28, leaf + 24), under_outer({junk, junk, junk, address})), "leaf < lost")
            << std::hex << address;
    }
}

}  // namespace
}  // namespace perf_java::test

#include <gtest/gtest.h>

#include "tests/unwind/world.h"
#include "tests/unwind/x86_code.h"

namespace perf_java::test {
namespace {

class X86Walk : public testing::Test, public World<X86Code> {
protected:
    static Registers at(uint64_t pc, uint64_t fp = junk,
                        std::initializer_list<std::pair<x86::Register, uint64_t>> others = {}) {
        Registers registers{pc, stack_start, fp};
        for (const auto& [name, value] : others) {
            registers.general.at(name) = value;
        }
        return registers;
    }

    uint64_t into_outer = outer + 10;
    std::string from_outer = "outer < call_stub < native < root";
};

TEST_F(X86Walk, ExpandsTheMethodsInlinedAtACall) {
    EXPECT_EQ(frames(at(leaf), under_outer({outer + 5})), "leaf < inner < middle < " + from_outer);
}

TEST_F(X86Walk, PassesOverAHoleInTheCopyOfTheStack) {
    const StackWords whole = under_outer({into_outer});
    const std::string above_the_hole = FakeJvm::words({whole.begin() + 3, whole.end()});
    EXPECT_EQ(frames(at(leaf), {into_outer}), "leaf < outer < cut");

    more_of_stack = {{slot(3), above_the_hole}};
    EXPECT_EQ(frames(at(leaf), {into_outer}), "leaf < " + from_outer);
}

TEST_F(X86Walk, FindsTheCallerAtEveryInstructionOfACompiledMethod) {
    const std::pair<int, int> words_in_use[] = {{0, 0},  {7, 0},  {8, 1},  {12, 3}, {13, 4}, {18, 4},
                                                {19, 3}, {23, 1}, {24, 0}, {28, 0}, {30, 0}};
    for (const auto& [offset, count] : words_in_use) {
        // Each word of the frame is a stale return address, which would add two inlined methods.
        StackWords words(count, outer + 5);
        words.push_back(into_outer);
        EXPECT_EQ(frames(at(leaf + offset), under_outer(words)), "leaf < " + from_outer) << offset;
    }
}

TEST_F(X86Walk, FindsTheCallerInThePrologueOfAMethodThatRunsLongBeforeItsFirstCall) {
    for (const auto& [offset, count] : {std::pair{0, 0}, {1, 1}, {5, 3}, {6, 3}}) {
        StackWords words(count, outer + 5);
        words.push_back(into_outer);
        EXPECT_EQ(frames(at(lengthy + offset), under_outer(words)), "lengthy < " + from_outer) << offset;
    }
}

// The intrinsic of String.compareTo keeps a word on the stack while it runs.
TEST_F(X86Walk, FindsTheCallerBetweenAPushAndAPopFarFromAnyCall) {
    for (const uint64_t method : {comparing, switching}) {
        EXPECT_EQ(frames(at(method + 1), under_outer({junk, junk, junk, junk, into_outer})),
                  "compare < " + from_outer);
    }
}

TEST_F(X86Walk, FollowsACallMadeWithTheStackPointerMoved) {
    EXPECT_EQ(frames(at(library.function),
                     under_outer({junk, junk, leaf + 18, junk, junk, junk, outer + 5, into_outer})),
              "native < leaf < " + from_outer);
}

TEST_F(X86Walk, TakesTheRealPcOfADeoptimisedFrame) {
    StackWords words = under_outer({outer + 16});
    words[1] = outer + 5;
    EXPECT_EQ(frames(at(leaf), words), "leaf < inner < middle < " + from_outer);
}

TEST_F(X86Walk, KeepsTheCallerOfADispatchStub) {
    EXPECT_EQ(frames(at(vtable), under_outer({into_outer})), "vtable chunks < " + from_outer);
}

TEST_F(X86Walk, KeepsTheCallerOfAMethodHandlesLinkerThatHasSavedARegister) {
    EXPECT_EQ(frames(at(linker), under_outer({into_outer})), "linkTo < " + from_outer);
    EXPECT_EQ(frames(at(linker + 1), under_outer({junk, into_outer})), "linkTo < " + from_outer);
}

TEST_F(X86Walk, FollowsAnExceptionOnItsWayToAHandler) {
    for (const int offset : {1, 5}) {
        EXPECT_EQ(frames(at(exception_blob + offset, junk, {{x86::rdx, into_outer}}), under_outer({})),
                  "ExceptionBlob < " + from_outer);
    }
}

TEST_F(X86Walk, FollowsAnAdapterThatHoldsTheReturnAddressInARegister) {
    const std::string expected = "I2C/C2I adapters < " + from_outer;
    EXPECT_EQ(frames(at(adapter), under_outer({into_outer})), expected);
    EXPECT_EQ(frames(at(adapter + 1, junk, {{x86::rax, into_outer}}), under_outer({})), expected);
    EXPECT_EQ(frames(at(adapter + 9, junk, {{x86::r13, slot(3)}}), under_outer({into_outer, junk, junk})),
              expected);
}

TEST_F(X86Walk, LeavesAStubThatHasAlignedItsStack) {
    EXPECT_EQ(frames(at(intrinsics), under_outer({outer + 5, slot(3), junk, junk, into_outer})),
              "StubRoutines (2) < " + from_outer);
}

TEST_F(X86Walk, NamesAnInterpretedCallerAndItsLine) {
    // rbp points at word 10. The caller's sp is not just above the return address, since locals lie between.
    const auto stack = [&](uint64_t bytecode) {
        return under_outer(
            {slot(10), return_entry, bytecode, 0, 0, 0, 0, slow, 0, slot(13), junk, into_outer, junk});
    };
    EXPECT_EQ(frames(at(leaf + 23), stack(jvm.bytecode(slow, 7))), "leaf < slow:10 < " + from_outer);
    EXPECT_EQ(frames(at(leaf + 23), stack(jvm.bytecode(slow, 8))), "leaf < slow:11 < " + from_outer);
    EXPECT_EQ(frames(at(leaf + 23), stack(jvm.bytecode(slow, 16))),
              "leaf < [unknown Java method]:0 < " + from_outer);
}

TEST_F(X86Walk, TrustsNoSlotOfAFrameThatDeoptimisationHasYetToFill) {
    const uint64_t bytecode = jvm.bytecode(slow, 7);
    EXPECT_EQ(
        frames(at(library.function), under_outer({junk, junk, unpacking + 5, slot(13), deopt_entry, bytecode,
                                                  0, 0, 0, 0, slow, 0, slot(16), junk, into_outer, junk})),
        "native < UncommonTrapBlob < [unknown Java method]:0 < " + from_outer);
    // A caller that was deoptimised earlier returns to the same place.
    EXPECT_EQ(frames(at(leaf + 23), under_outer({slot(10), deopt_entry, bytecode, 0, 0, 0, 0, slow, 0,
                                                 slot(13), junk, into_outer, junk})),
              "leaf < slow:10 < " + from_outer);
}

TEST_F(X86Walk, NamesAnInterpretedMethodWhileItsFrameIsBuilt) {
    const auto entering = [&](int offset, StackWords words, uint64_t fp = junk) {
        const uint64_t sender_sp = slot(words.size());
        return frames(
            at(method_entry + offset, fp, {{x86::rbx, slow}, {x86::rax, into_outer}, {x86::r13, sender_sp}}),
            under_outer(std::move(words)));
    };
    const std::string expected = "slow:10 < " + from_outer;
    EXPECT_EQ(entering(0, {into_outer}), expected);
    EXPECT_EQ(entering(1, {}), expected);
    EXPECT_EQ(entering(3, {0}), expected);
    EXPECT_EQ(entering(4, {into_outer, 0}), expected);
    EXPECT_EQ(entering(5, {junk, into_outer, 0}), expected);
    EXPECT_EQ(entering(8, {junk, into_outer, 0}, slot(0)), expected);
}

TEST_F(X86Walk, GivesAnInterpretedMethodsLastInstructionsToItsCaller) {
    EXPECT_EQ(frames(at(method_exit + 1, junk, {{x86::rbx, slot(2)}}), under_outer({into_outer, junk})),
              from_outer);
}

TEST_F(X86Walk, CrossesJniCodeWithAndWithoutUnwindTables) {
    const StackWords words = under_outer({junk, junk, jni_wrapper + 5, junk, junk, junk, into_outer});
    EXPECT_EQ(frames(at(library.function), words), "native < jni < " + from_outer);
    EXPECT_EQ(frames(at(library.without_tables), words), "native < [native frames] < jni < " + from_outer);
    // An rbp that still points to the wrapper's frame must not hide the wrapper.
    EXPECT_EQ(frames(at(library.without_tables, slot(5)), words),
              "native < [native frames] < jni < " + from_outer);
}

TEST_F(X86Walk, KnowsAThreadsFirstCodeWithoutUnwindTables) {
    const uint64_t place = library.without_tables - 0x80 + 16;
    library.before_blocking = "f4 ";  // hlt
    EXPECT_EQ(frames(at(library.function), {junk, junk, place, junk}), "native < native < root");
    library.before_blocking = "48 85 c0 7c 18 74 01 c3 31 ed ";  // test rax, rax; jl; je; ret; xor ebp, ebp
    code_map.forget_addresses();
    Registers registers = at(place);
    registers.general[x86::rax] = 0;
    EXPECT_EQ(frames(registers, {junk}), "native < root");
    registers.general[x86::rax] = 77;
    EXPECT_EQ(frames(registers, {junk}), "native < lost");
}

TEST_F(X86Walk, FollowsNativeCodeThatKeepsItsOldStackPointerInItsFrame) {
    EXPECT_EQ(frames(at(library.aligning, slot(1)), under_outer({slot(4), junk, junk, into_outer})),
              "native < " + from_outer);
}

TEST_F(X86Walk, WorksOutTheFramePointerOfABlockedThreadAndPassesOverStaleFrames) {
    const uint64_t stale = library.thread_start;
    EXPECT_EQ(frames(at(library.blocking, 0), under_outer({junk, stale, junk, junk, into_outer})),
              "native < " + from_outer);
    EXPECT_EQ(frames(at(library.blocking, 0), under_outer({junk, junk, junk, junk, junk, junk, into_outer})),
              "native < lost");
}

TEST_F(X86Walk, DoesNotGuessTheFrameOfABlockedFunctionThatMayHaveMovedItsStack) {
    // test esi, esi; je over; sub rsp, rsi. Then and rsp, -32.
    for (const char* code : {"85 f6 74 03 48 29 f4 ", "48 83 e4 e0 90 90 90 "}) {
        library.before_blocking = code;
        code_map.forget_addresses();
        EXPECT_EQ(frames(at(library.blocking, 0), under_outer({junk, junk, junk, junk, into_outer})),
                  "native < lost")
            << code;
    }
}

TEST_F(X86Walk, TreatsTheFrameUnderASignalHandlerAsALeaf) {
    StackWords words(25, junk);
    words[2] = library.signal_return;
    words[3 + 20] = slot(25);
    words[3 + 21] = leaf + 24;
    words.push_back(into_outer);
    EXPECT_EQ(frames(at(library.function), under_outer(words)), "native < native < leaf < " + from_outer);
}

TEST_F(X86Walk, MarksTheGapOfAVirtualThread) {
    EXPECT_EQ(frames(at(leaf),
                     under_outer({intrinsics + 16, junk, junk, junk, run + 5, junk, junk, junk, into_outer})),
              "leaf < [frames in the heap] < enterSpecial < run < " + from_outer);
}

TEST_F(X86Walk, PassesOverAStaleCallerBelowAVirtualThreadsCarrier) {
    const StackWords words = under_outer(
        {intrinsics + 16, junk, into_outer, junk, junk, junk, run + 5, junk, junk, junk, into_outer});
    EXPECT_EQ(frames(at(leaf), words), "leaf < [frames in the heap] < enterSpecial < run < " + from_outer);
}

TEST_F(X86Walk, TakesAVirtualThreadsOlderFramesFromItsChunks) {
    const auto walked = [&] {
        return frames(at(leaf), under_outer({intrinsics + 16, junk, junk, junk, run + 5, junk, junk, junk,
                                             into_outer}));
    };
    chunks = {FakeJvm::words({junk, outer + 5, junk, junk, junk, into_outer, junk, junk, junk, junk}),
              FakeJvm::words({junk, enter + 5, junk, junk, junk, junk})};
    EXPECT_EQ(walked(), "leaf < inner < middle < outer < outer < enter < enterSpecial < run < " + from_outer);

    // A chunk with one frame that makes no sense is left out, with all older ones.
    chunks.insert(chunks.begin() + 1,
                  FakeJvm::words({junk, into_outer, junk, junk, junk, junk, junk, junk, junk, junk}));
    EXPECT_EQ(
        walked(),
        "leaf < inner < middle < outer < outer < [frames in the heap] < enterSpecial < run < " + from_outer);
}

TEST_F(X86Walk, SaysThatASnapshotIsTooShortWhereverItEnds) {
    StackWords words = under_outer({junk, junk, junk, into_outer});
    for (words.pop_back(); !words.empty(); words.pop_back()) {
        const std::string text = frames(at(leaf + 19), words);
        ASSERT_TRUE(text.ends_with("cut")) << text;
        EXPECT_TRUE(("leaf < " + from_outer).starts_with(text.substr(0, text.size() - 3))) << text;
    }
}

TEST_F(X86Walk, StopsRatherThanReturnToAPlaceThatCannotCallJava) {
    for (const uint64_t address : {junk, uint64_t{0}, outer + 6, leaf + 18, vtable + 1, library.function}) {
        EXPECT_EQ(frames(at(leaf), under_outer({address})), "leaf < lost") << std::hex << address;
    }
    EXPECT_EQ(frames(at(junk), under_outer({into_outer})), "native < lost");
}

TEST_F(X86Walk, EndsOnFramePointersThatFormACycle) {
    EXPECT_EQ(frames(at(vtable, slot(1)), {call_stub, slot(1), call_stub}),
              "vtable chunks < call_stub < call_stub < lost");
}

TEST(X86Registers, ComeInPerfsOrder) {
    using x86::registers_from_perf;
    const std::vector<uint64_t> values{1, 2, 3, 4, 5, 6};
    const std::optional<Registers> registers = registers_from_perf(0b1'1100'0011 | 1 << 21, values);
    ASSERT_TRUE(registers);
    EXPECT_EQ((std::vector{registers->general[x86::rax], registers->general[x86::rbx], registers->fp,
                           registers->sp, registers->pc, registers->general[x86::r13]}),
              values);
    EXPECT_FALSE(registers_from_perf(0b11, values));
}

}  // namespace
}  // namespace perf_java::test

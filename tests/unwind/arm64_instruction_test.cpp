#include <gtest/gtest.h>

#include "stacks/unwind/arm64/instruction.h"
#include "tests/unwind/arm64_library.h"

namespace perf_java::arm64 {
namespace {

using enum Operation;

TEST(Arm64Decoder, FollowsWhatMovesTheStackOrControl) {
    constexpr uint8_t none = no_register;
    constexpr int64_t pc = 0x12'3450;
    const std::pair<uint32_t, Instruction> cases[] = {
        {0xa9bf7bfd, {store, fp, sp, -16, lr, -16}},       // stp x29, x30, [sp, #-16]!
        {0xa8df7bfd, {load, fp, sp, 0, lr, 496}},          // ldp x29, x30, [sp], #496
        {0xa9044fff, {store, none, sp, 64, x19}},          // stp xzr, x19, [sp, #64]
        {0xf81f0ffe, {store, lr, sp, -16, none, -16}},     // str x30, [sp, #-16]!
        {0xf947fffe, {load, lr, sp, 4088}},                // ldr x30, [sp, #4088]
        {0xf85f83b3, {load, x19, fp, -8}},                 // ldur x19, [x29, #-8]
        {0xb84107e8, {overwrite, x8, sp, 0, none, 16}},    // ldr w8, [sp], #16
        {0x294133e8, {overwrite, x8, sp, 8, x12}},         // ldp w8, w12, [sp, #8]
        {0xadbf07e0, {other, none, sp, -32, none, -32}},   // stp q0, q1, [sp, #-32]!
        {0x6cc17bfd, {other, none, sp, 0, none, 16}},      // ldp d29, d30, [sp], #16
        {0x3dc00bfe, {other, none, sp, 32}},               // ldr q30, [sp, #32]
        {0x4cdf2fe0, {assign, sp, sp, 64}},                // ld1 {v0.2d-v3.2d}, [sp], #64
        {0x0c882fe0, {add_scaled, sp, sp, 1, x8}},         // st1 {v0.1d-v3.1d}, [sp], x8
        {0xf86c691e, {overwrite, lr}},                     // ldr x30, [x8, x12]
        {0x58000048, {overwrite, x8}},                     // ldr x8, .+8
        {0xc8dffd1e, {overwrite, lr}},                     // ldar x30, [x8]
        {0xc808fd9e, {overwrite, none, none, 0, x8}},      // stlxr w8, x30, [x12]
        {0xf828819e, {overwrite, lr}},                     // swp x8, x30, [x12]
        {0xf980001e, {other}},                             // prfm #30, [x0]
        {0x910003fd, {assign, fp, sp}},                    // mov x29, sp
        {0xaa1e03f3, {assign, x19, lr}},                   // mov x19, x30
        {0xd1400bff, {assign, sp, sp, -8192}},             // sub sp, sp, #2, lsl #12
        {0xcb2863ff, {add_scaled, sp, sp, -1, x8}},        // sub sp, sp, x8
        {0x8b0c0fa8, {add_scaled, x8, fp, 8, x12}},        // add x8, x29, x12, lsl #3
        {0x927ced1f, {mask, sp, x8, -16}},                 // and sp, x8, #-16
        {0xb27c23e8, {assign, x8, none, 0x1ff0}},          // orr x8, xzr, #0x1ff0
        {0x3200cfe8, {assign, x8, none, 0x0f0f'0f0f}},     // orr w8, wzr, #0x0f0f0f0f
        {0x928003e8, {assign, x8, none, -32}},             // mov x8, #-32
        {0xf2a000e8, {insert, x8, none, 7, 16}},           // movk x8, #7, lsl #16
        {0x50ffffde, {assign, lr, none, pc - 6}},          // adr x30, .-6
        {0xb0000008, {assign, x8, none, 0x12'4000}},       // adrp x8, the next page
        {0x043f57df, {overwrite, sp}},                     // addvl sp, sp, #-2
        {0xeb2863ff, {add_scaled, none, sp, -1, x8}},      // cmp sp, x8
        {0xfa40102c, {other}},                             // ccmp x1, x0, #12, ne
        {0x9a81001e, {overwrite, lr}},                     // csel x30, x0, x1, eq
        {0x9e66001e, {overwrite, lr}},                     // fmov x30, d0
        {0x9e67001e, {other}},                             // fmov d30, x0
        {0xd503231f, {other}},                             // paciaz
        {0xdac113be, {other}},                             // autia x30, x29
        {0xd4000001, {overwrite, x0}},                     // svc #0
        {0x17fffffe, {jump, none, none, pc - 8}},          // b .-8
        {0x5400004e, {jump, none, none, pc + 8}},          // b.al .+8
        {0x54000048, {branch, none, none, pc + 8}},        // b.hi .+8
        {0xb4fc0008, {branch, none, none, pc - 0x8000}},   // cbz x8, .-0x8000
        {0xb7ffffe8, {branch, none, none, pc - 4}},        // tbnz x8, #63, .-4
        {0x94040000, {call, none, none, pc + 0x10'0000}},  // bl .+0x100000
        {0xd63f0100, {indirect_call, x8}},                 // blr x8
        {0xd61f0a3f, {indirect_jump, x17}},                // braaz x17
        {0xd65f03c0, {ret, lr}},                           // ret
        {0xd65f0fff, {ret, lr}},                           // retab
        {0xd4200000, {}},                                  // brk #0
        {0xd4bbd5c1, {}},                                  // dcps1 #0xdeae
        {0x00000000, {}},                                  // udf #0
    };
    for (const auto& [word, expected] : cases) {
        EXPECT_EQ(decode(word, pc), expected) << std::hex << word;
    }
}

TEST(Arm64Decoder, FindsLoops) {
    const std::vector<hotspot::CodeRange> loops = loops_in(test::a64({
        0xd503201f,  //  0  nop
        0x54000041,  //  4  b.ne .+8
        0xb5ffffe0,  //  8  cbnz x0, .-4
        0x97fffffd,  // 12  bl .-12
        0x17ffffc0,  // 16  b .-0x100
    }));
    ASSERT_EQ(loops.size(), 1);
    EXPECT_EQ(std::pair(loops[0].first, loops[0].last), std::pair(4U, 8U));
}

}  // namespace
}  // namespace perf_java::arm64

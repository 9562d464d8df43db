#include <gtest/gtest.h>

#include "os/child.h"
#include "stacks/unwind/x86/instruction.h"
#include "tests/hotspot/fake_jvm.h"

namespace perf_java::x86 {
namespace {

using enum Operation;
using test::from_hex;

TEST(X86Decoder, FollowsWhatMovesTheStackOrControl) {
    const std::pair<const char*, Instruction> cases[] = {
        {"55", {push, 1, rbp}},
        {"41 5d", {pop, 2, r13}},
        {"6a 00", {push, 2}},
        {"ff 74 24 08", {push, 4}},
        {"9d", {pop, 1}},
        {"48 8b ec", {assign, 3, rbp, rsp}},
        {"48 89 e5", {assign, 3, rbp, rsp}},
        {"48 83 c4 20", {assign, 4, rsp, rsp, 32}},
        {"48 81 ec 00 01 00 00", {assign, 7, rsp, rsp, -256}},
        {"48 8d 65 f0", {assign, 4, rsp, rbp, -16}},
        {"49 ba 01 00 00 00 01 00 00 00", {assign, 10, r10, no_register, 0x1'0000'0001}},
        {"48 83 e4 f0", {mask, 4, rsp, rsp, -16}},
        {"48 8b 64 24 08", {load, 5, rsp, rsp, 8}},
        {"48 89 6c 24 10", {store, 5, rbp, rsp, 16}},
        {"c9", {leave, 1}},
        {"c3", {ret, 1}},
        {"eb fe", {jump, 2, no_register, no_register, -2}},
        {"0f 87 10 00 00 00", {branch, 6, no_register, no_register, 16}},
        {"e8 fb ff ff ff", {call, 5, no_register, no_register, -5}},
        {"41 ff d2", {indirect_call, 3, r10}},
        {"ff 63 40", {indirect_jump, 3}},
        {"48 83 fc 00", {other, 4}},
        {"48 2b e0", {stop, 3}},
        {"48 8d 24 c4", {stop, 4}},
        {"f4", {stop, 0}},
        {"0f 0b", {stop, 0}}};
    for (const auto& [hex, expected] : cases) {
        const std::string code = from_hex(hex);
        EXPECT_EQ(decode(code + "\x90\x90"), expected) << hex;
        EXPECT_EQ(decode(code.substr(0, code.size() - 1)), Instruction{}) << hex << ", cut";
    }
}

TEST(X86Decoder, FindsTheCallBeforeAReturnAddress) {
    EXPECT_EQ(call_target(from_hex("90 e8 f0 ff ff ff"), 0x1000), 0xff0);
    EXPECT_EQ(call_target(from_hex("49 ba 34 12 00 00 00 00 00 00 41 ff d2"), 0x1000), 0x1234);
    EXPECT_EQ(call_target(from_hex("ff d0"), 0x1000), 0);
    EXPECT_TRUE(ends_with_call(from_hex("ff d0")));
    EXPECT_FALSE(ends_with_call(from_hex("e8 00 00 00")));
    EXPECT_FALSE(ends_with_call(""));
}

#if defined(__x86_64__)
/// The C library has string functions for each of SSE, AVX2 and AVX-512, as HotSpot has intrinsics.
TEST(X86Decoder, AgreesWithObjdumpOnTheLengthsInTheCLibrary) {
    const Finished listing = run_program(
        {"objdump", "-d", "-j.text", "--insn-width=15", "--no-addresses", "/lib/x86_64-linux-gnu/libc.so.6"});
    ASSERT_EQ(listing.status, 0) << listing.err;
    size_t count = 0;
    size_t refused = 0;
    for (const std::string_view line : split(listing.out, "\n")) {
        // objdump joins the x87 `wait` to the instruction after it.
        if (!line.starts_with('\t') || line.starts_with("\t9b") || line.starts_with("\t...")) {
            continue;
        }
        const std::string code = from_hex(line.substr(1, line.find('\t', 1) - 1));
        const size_t length = decode(code + "\x90\x90\x90\x90").length;
        ASSERT_TRUE(length == code.size() || length == 0) << line;
        count++;
        refused += length == 0 ? 1 : 0;
    }
    EXPECT_GT(count, 100'000);
    EXPECT_LT(refused, count / 1000);
}
#endif

}  // namespace
}  // namespace perf_java::x86

#include "hotspot/bytecodes.h"

#include <gmock/gmock.h>

#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using test::from_hex;
using testing::ElementsAre;

TEST(Bytecodes, HaveTheirCallsAndLoopsFound) {
    const auto outline =
        outline_of(from_hex("2a "                 //  0  aload_0
                            "b6 05 00 "           //  1  invokevirtual
                            "10 b8 "              //  4  bipush, with an operand that looks like a call
                            "c4 84 00 01 b8 00 "  //  6  wide iinc
                            "ba 00 00 00 00 "     // 12  invokedynamic
                            "e3 07 01 "           // 17  fast_invokevfinal
                            "9a ff ed "           // 20  ifne 1
                            "a7 00 03 "           // 23  goto 26
                            "b1"));               // 26  return
    EXPECT_THAT(outline.value().calls, ElementsAre(BytecodeCall{1, 5}, BytecodeCall{17, 0x107}));
    EXPECT_THAT(outline.value().loops, ElementsAre(CodeRange{1, 20}));
}

TEST(Bytecodes, OfASwitchAreSkippedAtAnyAlignment) {
    const std::pair<const char*, const char*> switches[] = {
        {"aa", "00 00 00 b8 00 00 00 01 00 00 00 02 00 00 00 b8 00 00 00 b8"},
        {"ab", "00 00 00 b8 00 00 00 01 00 00 00 b8 00 00 00 b8"}};
    for (const auto& [opcode, table] : switches) {
        for (size_t start = 0; start < 4; ++start) {
            const std::string code =
                std::string(start, '\0') + from_hex(opcode) + std::string(3 - start, '\0') + from_hex(table);
            EXPECT_THAT(outline_of(code + from_hex("b8 09 00")).value().calls,
                        ElementsAre(BytecodeCall{uint32_t(code.size()), 9}));
        }
    }
}

TEST(Bytecodes, ThatAreCutOrUnknownGiveNothing) {
    for (const char* code : {"b8 01", "fe", "aa 00 00 00 00 00 00 00 80 00 00 00 7f ff ff ff"}) {
        EXPECT_FALSE(outline_of(from_hex(code))) << code;
    }
}

}  // namespace
}  // namespace perf_java::hotspot

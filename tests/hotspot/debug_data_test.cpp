#include <gtest/gtest.h>

#include "hotspot/number_stream.h"
#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using test::from_hex;

TEST(NumberStream, ReadsOneToFiveBytesInBothEncodings) {
    const struct {
        const char* plain;
        const char* without_zero;
        uint32_t value;
    } cases[] = {{"00", "01", 0},          {"be", "bf", 190},
                 {"bf", "c0 01", 191},     {"c0 00", "c1 01", 192},
                 {"e8 0c", "e9 0d", 1000}, {"ff fc fc fc fc", "c0 fe fd fd fd", UINT32_MAX}};
    for (const auto& [plain, without_zero, value] : cases) {
        EXPECT_EQ(NumberStream(from_hex(plain), 0, false).number(), value) << plain;
        EXPECT_EQ(NumberStream(from_hex(without_zero), 0, true).number(), value) << without_zero;
    }
}

TEST(NumberStream, GivesZeroForANumberThatIsCut) {
    NumberStream stream{"\xff\xff", 0, false};
    EXPECT_EQ(stream.number(), 0);
    EXPECT_FALSE(stream.is_good());
}

TEST(Scopes, ShareTheirCallers) {
    const std::vector<ScopeRecord> raw{{0, 0}, {16, 4}, {32, 1}, {48, 7}};
    const std::vector<Scope> expected{{Scope::none, 0, 5}, {0, 2, -1}, {0, 1, 999}};
    for (const Scopes& decoded : {decode_scopes(raw, from_hex("ff 00 01 06 01 03 00 01 02 e8 0c"), false),
                                  decode_scopes(raw, from_hex("ff 01 02 07 02 04 01 02 03 e9 0d"), true)}) {
        EXPECT_EQ(decoded.scopes, expected);
        EXPECT_EQ(decoded.records, (std::vector<ScopeRecord>{{16, 1}, {32, 0}, {48, 2}}));
    }
}

TEST(Scopes, ARecordCoversTheCodeThatEndsAtIt) {
    const Scopes scopes{.records = {{16, 0}, {32, 1}}};
    EXPECT_EQ(scopes.record_from(16)->scope, 0);
    EXPECT_EQ(scopes.record_from(17)->scope, 1);
    EXPECT_EQ(scopes.record_from(33), nullptr);
}

TEST(Scopes, LeaveOutOnlyTheRecordsThatMakeNoSense) {
    // At 1 a good scope, at 4 and 7 a cycle, at 10 no method, at 13 a caller outside, at 16 a cut one.
    const std::string bytes = from_hex("ff 00 01 01 07 01 01 04 01 01 00 00 01 70 01 01 00 01");
    const std::vector<ScopeRecord> raw{{8, 1},   {9, 4},   {10, 10}, {11, 13},
                                       {12, 16}, {13, 99}, {7, 1},   {20, 1}};
    EXPECT_EQ(decode_scopes(raw, bytes, false).records, (std::vector<ScopeRecord>{{8, 0}, {20, 0}}));
}

TEST(Scopes, RefuseAChainDeeperThanAnyInlining) {
    std::string bytes = from_hex("ff 00 01 01");
    std::vector<ScopeRecord> raw{{1, 1}};
    for (uint32_t depth = 2; depth <= 2000; depth++) {
        uint32_t caller = raw.back().scope;
        raw.push_back({depth, uint32_t(bytes.size())});
        for (; caller >= 192; caller = (caller - 192) >> 6) {
            bytes += char(192 + (caller - 192) % 64);
        }
        bytes += {char(caller), 1, 1};
    }
    EXPECT_EQ(decode_scopes(raw, bytes, false).records.size(), 513);
    EXPECT_TRUE(decode_scopes({&raw.back(), 1}, bytes, false).records.empty());
}

TEST(LineTable, HasShortAndLongStepsAndMayGoBack) {
    const JavaMethod method{.lines = decode_lines(from_hex("ff 00 50 21 ff 0c 03 00 21"), false)};
    EXPECT_EQ(method.lines, (std::vector<LineStart>{{0, 40}, {4, 41}, {10, 39}}));
    EXPECT_EQ(method.line_at(-1), 40);
    EXPECT_EQ(method.line_at(9), 41);
    EXPECT_EQ(method.line_at(10), 39);
}

TEST(MethodReader, SpellsAHiddenClassAsTheAgentDoes) {
    test::FakeJvm jvm;
    JavaMethod method;
    ASSERT_TRUE(MethodReader(jvm, jvm.vm.layout).read(jvm.method("a/B$$Lambda+0x7f01", "run"), method));
    EXPECT_EQ(method.names, (Method{"La/B$$Lambda.0x7f01;", "run", "()V", "", 10}));
}

TEST(MethodReader, TakesNothingElseForAMethod) {
    test::FakeJvm jvm;
    const uint64_t real = jvm.method("A", "run");
    JavaMethod method;
    for (uint64_t address = jvm.base - 64; address < jvm.heap; address++) {
        EXPECT_EQ(MethodReader(jvm, jvm.vm.layout).read(address, method), address == real);
    }
}

}  // namespace
}  // namespace perf_java::hotspot

#include <gmock/gmock.h>

#include "formats/perf_data/header.h"
#include "stacks/symbols/arm64_plt.h"
#include "stacks/unwind/arch.h"
#include "tests/perf_data/recording.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;

// The words are GNU ld's, for a library that calls two functions and reads a thread-local variable.
TEST(Arm64LinkageStubs, LeadToTheirSlotsAndLeaveOutTheTrampolineOfThreadLocals) {
    const std::string stubs = bytes_of(0x90000110U, 0xf9400211U, 0x91000210U, 0xd61f0220U,  //
                                       0x90000110U, 0xf9400611U, 0x91002210U, 0xd61f0220U);
    const std::string trampoline =
        bytes_of(0xa9bf0fe2U, 0xf00000e2U, 0xf00000e3U, 0xf947f042U, 0x913fa063U, 0xd61f0040U);
    EXPECT_THAT(arm64_linkage_stubs(0x310, stubs + trampoline),
                ElementsAre(LinkageStub{0x310, 16, 0x20000}, LinkageStub{0x320, 16, 0x20008}));
}

TEST(Arm64LinkageStubs, TakeInTheInstructionsOfBranchProtection) {
    const std::string stub =
        bytes_of(0xd503245fU, 0xf00000f0U, 0xf947fe11U, 0x913fe210U, 0xd503219fU, 0xd61f0220U);
    EXPECT_THAT(arm64_linkage_stubs(0x13a0, stub), ElementsAre(LinkageStub{0x13a0, 24, 0x20ff8}));
}

TEST(Arm64LinkageStubs, MayLieAboveTheirSlots) {
    const std::string stub = bytes_of(0xf0fffff0U, 0xf9400611U, 0x91002210U, 0xd61f0220U);
    EXPECT_THAT(arm64_linkage_stubs(0x5010, stub), ElementsAre(LinkageStub{0x5010, 16, 0x4008}));
}

TEST(RegistersOfACutFile, TellItsProcessor) {
    SampledHost host;
    const RecordingHeader header{host};
    const auto processors_of = [&](uint64_t mask) {
        std::vector<std::string_view> names;
        for (const Arch& processor : {Arch{"x86_64", 24}, Arch{"aarch64", 33}}) {
            if (header.has_registers_of(processor, {.attr = {.sample_regs_user = mask}})) {
                names.push_back(processor.name);
            }
        }
        return names;
    };
    EXPECT_THAT(processors_of(0xff0fff), ElementsAre("x86_64"));
    EXPECT_THAT(processors_of(0x1ffffffff), ElementsAre("aarch64"));
    EXPECT_THAT(processors_of(0x4001ffffffff), ElementsAre("aarch64"));
    // POWER's
    EXPECT_THAT(processors_of(0x1fffffffffff), ElementsAre());
}

}  // namespace
}  // namespace perf_java::test

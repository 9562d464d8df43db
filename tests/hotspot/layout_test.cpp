#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hotspot/cached_memory.h"
#include "hotspot/live_jvm.h"
#include "os/child.h"
#include "os/error.h"
#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Layout, RefusesByTheNameOfWhateverIsMissing) {
    const test::FakeJvm jvm;
    const VmStructs whole = test::fake_structs(jvm.base);
    const auto expect_refusal_of_each = [&](auto table) {
        for (const auto& entry : whole.*table) {
            VmStructs structs = whole;
            (structs.*table).erase(entry.first);
            EXPECT_THAT([&] { Layout::from(structs, jvm); },
                        ThrowsMessage<Error>(AllOf(HasSubstr("unknown layout"), HasSubstr(entry.first))));
        }
    };
    expect_refusal_of_each(&VmStructs::fields);
    expect_refusal_of_each(&VmStructs::type_sizes);
    expect_refusal_of_each(&VmStructs::constants);
}

TEST(Layout, RefusesASizeThatNoObjectHas) {
    const test::FakeJvm jvm;
    VmStructs structs = test::fake_structs(jvm.base);
    structs.type_sizes["nmethod"] = uint64_t{1} << 40;
    EXPECT_THAT([&] { Layout::from(structs, jvm); }, ThrowsMessage<Error>(HasSubstr("nmethod")));
}

TEST(Layout, RefusesALibraryWithoutTables) {
    EXPECT_THAT([] { VmStructs::read(test::FakeJvm{}, {}); },
                ThrowsMessage<Error>(HasSubstr("does not export gHotSpotVMType")));
}

TEST(LiveJvm, RefusesAProcessThatIsNoJvm) {
    EXPECT_THAT([] { LiveJvm{getpid()}; }, ThrowsMessage<Error>(HasSubstr("has no libjvm.so")));
}

TEST(ProcessMemory, ReadsUpToAHoleAndGathersAroundIt) {
    const size_t page = getpagesize();
    void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::memset(pages, 'x', page);
    ASSERT_EQ(mprotect(static_cast<char*>(pages) + page, page, PROT_NONE), 0);
    const uint64_t hole = reinterpret_cast<uint64_t>(pages) + page;
    const ProcessMemory memory{getpid()};

    EXPECT_EQ(memory.text(hole - 3), "xxx");
    EXPECT_EQ(CachedMemory{memory}.text(hole - 3), "xxx");
    EXPECT_EQ(memory.bytes(hole - 3, 4), std::nullopt);
    std::string gathered;
    memory.gather(std::vector{hole - 2, hole, hole - 4}, 2, gathered);
    EXPECT_EQ(gathered, std::string("xx\0\0xx", 6));
    munmap(pages, 2 * page);
}

TEST(CachedMemory, ReadsAMappingThatBeginsInsideOneOfItsPages) {
    const size_t page = getpagesize();
    auto* pages = static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    char* odd_page = pages + (reinterpret_cast<uint64_t>(pages) / page % 2 == 0 ? page : 2 * page);
    ASSERT_EQ(mprotect(odd_page, page, PROT_READ | PROT_WRITE), 0);
    *odd_page = 'x';
    const ProcessMemory memory{getpid()};
    EXPECT_EQ(CachedMemory(memory, {.page_bytes = 2 * page}).text(reinterpret_cast<uint64_t>(odd_page)), "x");
    munmap(pages, 3 * page);
}

TEST(ProcessMemory, SaysThatItsProcessHasExited) {
    Child child{{"true"}};
    const ProcessMemory memory{child.pid()};
    siginfo_t info{};
    ASSERT_EQ(waitid(P_PID, child.pid(), &info, WEXITED | WNOWAIT), 0);
    EXPECT_THAT([&] { memory.require_access(0x1000); }, ThrowsMessage<Error>(HasSubstr("has exited")));
}

}  // namespace
}  // namespace perf_java::hotspot

#include <gmock/gmock.h>

#include <filesystem>

#include "os/text.h"
#include "tests/support/cgroup.h"
#include "tests/support/needs.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Of two million objects.
class HeapLimits : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(run_program(java_command(default_jdk(), {"BigHeap", "250000", dump})).status, 0);
    }

    Finished run_with_room(const std::string& controller, uint64_t room) const {
        const Cgroup cgroup{controller};
        cgroup.leave_room(room);
        return run_program(cgroup.enter() + Words{built("perf-java"), "heap", dump});
    }

    TempFolder folder;
    const std::string dump = folder / "big.hprof";
};

TEST_F(HeapLimits, GiveTheClassesAndAFigureThatIsEnough) {
    if (!Cgroup{"memory"}.is_usable() || !Cgroup{"pids"}.is_usable()) {
        CANNOT_RUN("It needs to make cgroups.");
    }
    const Finished tight = run_with_room("memory", 50 << 20);
    EXPECT_EQ(tight.status, 1);
    EXPECT_THAT(tight.out, ContainsRegex(R"(500,000 +11.4 MiB .* BigHeap\$Order)"));
    ASSERT_THAT(tight.err, ContainsRegex("need [0-9.]+ MiB of memory, and .*memory.* leaves [0-9.]+ MiB"));

    const double mebibytes = std::stod(tight.err.substr(tight.err.find(" need ") + 6));
    const Finished enough = run_with_room("memory", static_cast<uint64_t>(mebibytes + 8) << 20);
    EXPECT_THAT(enough.out, HasSubstr("BigHeap.CUSTOMERS holds")) << enough.err;
    EXPECT_EQ(run_with_room("pids", 1).out, enough.out);
}

TEST_F(HeapLimits, ShowProgressOnlyOnATerminal) {
    const std::string command = shell_word(built("perf-java")) + " heap " + shell_word(dump);
    const Finished on_terminal = run_program({"script", "-qec", command, "/dev/null"});

    EXPECT_THAT(on_terminal.out, ContainsRegex("Finding dominators: 5[0-9]%"));
    EXPECT_THAT(on_terminal.out, HasSubstr("\r\033[K" + dump + ": "));
    EXPECT_EQ(run_perf_java({"heap", dump}).err, "");
}

TEST(HeapAfterAnOutOfMemoryError, NamesTheHolderAndOpensWhenCut) {
    const TempFolder folder;
    const std::string dump = folder / "oom.hprof";
    run_program(java_command(default_jdk(), {"-Xmx32m", "-XX:+HeapDumpOnOutOfMemoryError",
                                             "-XX:HeapDumpPath=" + dump, "BigHeap", "400000", "-"}));
    EXPECT_THAT(run_perf_java({"heap", dump}).out, HasSubstr("BigHeap.CUSTOMERS"));

    std::filesystem::resize_file(dump, std::filesystem::file_size(dump) / 2);
    const Finished cut = run_perf_java({"heap", dump});
    EXPECT_EQ(cut.status, 0);
    EXPECT_THAT(cut.err, HasSubstr("lower bounds"));
    EXPECT_THAT(cut.out, testing::AllOf(HasSubstr("lower bounds"), HasSubstr("BigHeap$Order")));
}

}  // namespace
}  // namespace perf_java::test

#include "os/cgroups.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "os/output_file.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

/// The files are those of a Kubernetes node with version 2, which the end-to-end tests may not have.
class Version2 : public testing::Test {
protected:
    Version2() {
        std::filesystem::create_directories(root_ / "cg/pod/app");
        for (const auto& [name, text] :
             {std::pair{"pod/pids.max", "100\n"},
              {"pod/pids.current", "97\n"},
              {"pod/app/pids.max", "max\n"},
              {"pod/app/pids.current", "40\n"},
              {"cpu.max", "max 100000\n"},
              {"pod/cpu.max", "250000 100000\n"},
              {"pod/app/cpu.max", "400000 100000\n"},
              {"pod/memory.max", "max\n"},
              {"pod/app/memory.max", "1000\n"},
              {"pod/app/memory.current", "990\n"},
              {"pod/app/memory.stat",
               "anon 600\nfile_mapped 50\ninactive_file 200\nactive_file 100\nslab_reclaimable 10\n"}}) {
            write_file(root_ / "cg/" + name, text);
        }
    }

    Cgroups seen(const std::string& own, const std::string& mounted, const std::string& place) const {
        return {"0::" + own + "\n",
                "1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 " + mounted + " " + place +
                    " rw shared:9 - cgroup2 cgroup2 rw\n",
                root_.path()};
    }

    TempFolder root_;
};

TEST_F(Version2, TheNearestLimitCountsWhereverItIsSet) {
    const Cgroups cgroups = seen("/pod/app", "/", "/cg");
    EXPECT_EQ(cgroups.threads(), (Supply{97, 100, "/cg/pod/pids.max"}));
    EXPECT_EQ(cgroups.memory(), (Supply{730, 1000, "/cg/pod/app/memory.max"}));
}

TEST_F(Version2, TheSmallestQuotaOfTimeCountsAndIsRoundedUp) {
    EXPECT_EQ(seen("/pod/app", "/", "/cg").processors(), 3);
    EXPECT_EQ(seen("/", "/", "/cg").processors(), std::nullopt);
}

TEST(Version1, HasTheQuotaAndItsPeriodInTwoFiles) {
    const TempFolder root;
    const Cgroups cgroups{"3:cpu,cpuacct:/\n0::/\n", "2 1 0:2 / /cg rw - cgroup cgroup rw,cpu,cpuacct\n",
                          root.path()};
    std::filesystem::create_directories(root / "cg");
    write_file(root / "cg/cpu.cfs_period_us", "100000\n");
    write_file(root / "cg/cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(cgroups.processors(), std::nullopt);
    write_file(root / "cg/cpu.cfs_quota_us", "50000\n");
    EXPECT_EQ(cgroups.processors(), 1);
}

TEST_F(Version2, MappedDataThatFillsTheLimitCountsAsFree) {
    write_file(root_ / "cg/pod/app/memory.max", "8000000000\n");
    write_file(root_ / "cg/pod/app/memory.current", "8000000000\n");
    write_file(root_ / "cg/pod/app/memory.stat", "file_mapped 5000000000\nactive_file 5000000000\n");
    EXPECT_EQ(seen("/pod/app", "/", "/cg").memory().left(), 5'000'000'000 - (64 << 20));
}

TEST_F(Version2, ASidecarSeesThemOnlyThroughTheOtherContainersMount) {
    EXPECT_FALSE(seen("/../app", "/", "/cg").are_visible());
    EXPECT_FALSE(seen("/pod/application", "/pod/app", "/cg/pod/app").are_visible());
    EXPECT_EQ(seen("/../app", "/../app", "/cg/pod/app").memory().limit, 1000);
}

}  // namespace
}  // namespace perf_java::test

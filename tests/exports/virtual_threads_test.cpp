#include <fmt/core.h>
#include <gmock/gmock.h>

#include "profile/spelling.h"
#include "profile/thread_groups.h"

namespace perf_java::test {
namespace {

using testing::Pair;

class VirtualCrowd : public testing::Test {
protected:
    void add(const std::string& name, uint64_t weight) {
        const Thread thread{100, ++last_id_, profile_.intern(name), true};
        profile_.add({.thread = profile_.intern(thread)}, weight);
    }

    std::map<std::string, uint64_t> rows() const {
        const Profile shown =
            with_virtual_threads_grouped({&profile_, 1}).value_or(std::vector{profile_}).front();
        std::map<std::string, uint64_t> weights;
        for (size_t index = 0; index < shown.samples().size(); ++index) {
            weights[thread_label(shown, shown.samples()[index].thread)] += shown.weight(index);
        }
        return weights;
    }

    Profile profile_{{{"samples", "samples"}}, Detail::totals};
    int64_t last_id_ = int64_t{1} << 40;
};

TEST_F(VirtualCrowd, BecomesOneRowPastSixteenOfAName) {
    add("audit-1", 5);
    for (int number = 0; number < 16; ++number) {
        add(fmt::format("db-{}", number), 2);
    }
    EXPECT_EQ(rows().size(), 17);
    add("db-16", 2);
    EXPECT_THAT(rows(), testing::ElementsAre(Pair("audit-1", 5), Pair("db-*", 34)));
}

TEST_F(VirtualCrowd, KeepsItsHundredHeaviestRowsAndItsTotal) {
    for (int number = 1; number <= 110; ++number) {
        add(fmt::format("user {} on shard 1", number), number);
    }
    EXPECT_THAT(rows(),
                testing::AllOf(testing::SizeIs(101), testing::Contains(Pair("[other virtual threads]", 55)),
                               testing::Contains(Pair("user 11 on shard 1", 11))));
}

}  // namespace
}  // namespace perf_java::test

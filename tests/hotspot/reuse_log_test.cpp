#include "hotspot/reuse_log.h"

#include <gtest/gtest.h>

#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using namespace std::chrono_literals;

class ReuseLogTest : public testing::Test {
protected:
    enum Count : uint8_t { unloading, loading, safepoint, agent };

    /// Raises each in turn, with checks in between, and asks about a method that ran before them all.
    ReuseLog::Reuse after(const std::vector<Count>& events) {
        test::FakeJvm jvm;
        const uint64_t first = jvm.keep_counters(
            {"java.cls.unloadedClasses", "java.cls.loadedClasses", "sun.rt.safepoints", "agent"});
        jvm.vm.layout.object.can_redefine = {first + agent * jvm.counter_size, 1};
        ReuseLog log{jvm, jvm.vm, [&] { return jvm.now; }};
        const auto alive = jvm.now;
        for (const Count event : events) {
            const uint64_t address = first + event * jvm.counter_size;
            jvm.set(address, jvm.word(address) + 1);
            for (int check = 0; check < 2; ++check) {
                jvm.now += 5ms;
                log.check();
            }
        }
        is_calm = log.is_calm_at(jvm.now);
        return log.possible_reuse(alive, alive, jvm.now);
    }

    bool is_calm = false;
};

TEST_F(ReuseLogTest, TakesAnUnloadingAndThenALoading) {
    EXPECT_TRUE(after({unloading, loading}).by_unloading);
    EXPECT_FALSE(after({loading, unloading}));
    EXPECT_FALSE(after({unloading, unloading}));
}

TEST_F(ReuseLogTest, TakesASafepointAndThenALoadingWhereAnAgentMayRedefine) {
    EXPECT_TRUE(after({agent, safepoint, loading}).by_redefinition);
    EXPECT_FALSE(after({agent, safepoint, loading}).by_two_redefinitions);
    EXPECT_TRUE(after({agent, safepoint, loading, safepoint}).by_two_redefinitions);
    EXPECT_FALSE(after({agent, loading, safepoint}));
    EXPECT_FALSE(after({safepoint, loading}));
}

TEST_F(ReuseLogTest, StaysCalmAfterALoadingThatNoSafepointFollows) {
    after({agent, safepoint, loading});
    EXPECT_TRUE(is_calm);
    after({agent, loading, safepoint});
    EXPECT_FALSE(is_calm);
}

}  // namespace
}  // namespace perf_java::hotspot

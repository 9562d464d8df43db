#include "agent/events/thinning.h"

#include <gtest/gtest.h>

#include <cmath>

namespace perf_java::test {
namespace {

constexpr uint32_t usual_interval = 512 << 10;

/// Offers `rate` samples in one second.
void flood(agent::Thinning& thinning, int rate, bool is_allowed) {
    thinning.adapt(std::chrono::seconds{1}, is_allowed);
    for (int i = 0; i < rate; ++i) {
        thinning.keep(16, usual_interval);
    }
    thinning.adapt(std::chrono::seconds{2}, is_allowed);
}

TEST(Thinning, KeepsEverySampleOfASlowProgramAndOfAChosenInterval) {
    for (const auto& [rate, is_allowed] : {std::pair{90, true}, {9000, false}}) {
        agent::Thinning thinning;
        flood(thinning, rate, is_allowed);
        for (int i = 0; i < 100; ++i) {
            EXPECT_EQ(thinning.keep(16, usual_interval), usual_interval);
        }
    }
}

TEST(Thinning, LeavesTheEstimateRightForObjectsOfAnySize) {
    for (const uint64_t size : {16, 300'000, 4'000'000, 900'000'000}) {
        agent::Thinning thinning;
        flood(thinning, 950, true);
        const auto objects_per_sample = [&](uint32_t interval) {
            return -1 / std::expm1(-static_cast<double>(size) / interval);
        };
        double estimate = 0;
        int kept = 0;
        for (int i = 0; i < 10'000; ++i) {
            if (const std::optional<uint32_t> interval = thinning.keep(size, usual_interval)) {
                estimate += objects_per_sample(*interval);
                ++kept;
            }
        }
        EXPECT_NEAR(estimate / (10'000 * objects_per_sample(usual_interval)), 1, 0.01) << size;
        EXPECT_TRUE(size != 16 || std::abs(kept - 1000) < 10) << kept;
    }
}

}  // namespace
}  // namespace perf_java::test

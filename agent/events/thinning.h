#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace perf_java::agent {

/// Keeps the cost of allocation sampling bounded, however fast a program allocates.
///
/// Nearly all of a sample's cost is its stack. So in a flood most samples are passed over, each with the
/// chance that makes the rest exactly a sampling at a longer interval. Changing the JVM's own interval would
/// instead give the wrong weight to every thread's next sample, whose distance is drawn already.
class Thinning {
public:
    /// The interval that this sample stands for, or nothing if it is to be passed over. For any thread.
    std::optional<uint32_t> keep(uint64_t size, uint32_t interval) {
        const uint64_t number = ++offered_;
        const uint32_t longer = interval * stretch_;
        const bool is_kept =
            longer == interval || uniform(number) * chance(size, interval) < chance(size, longer);
        return is_kept ? std::optional{longer} : std::nullopt;
    }

    /// Follows the rate since the last call. For one thread.
    void adapt(std::chrono::nanoseconds time, bool is_allowed) {
        constexpr double most_samples_a_second = 100;
        constexpr double longest_stretch = 64;
        const uint64_t offered = offered_;
        const double seconds = std::chrono::duration<double>{time - adapted_at_}.count();
        const double rate = static_cast<double>(offered - offered_before_) / std::max(seconds, 0.1);
        stretch_ = is_allowed
                       ? static_cast<uint32_t>(std::min(1 + rate / most_samples_a_second, longest_stretch))
                       : 1;
        offered_before_ = offered;
        adapted_at_ = time;
    }

private:
    /// 1 - exp(-size / interval), without libm.
    static double chance(uint64_t size, uint32_t interval) {
        double miss = std::max(0.0, 1 - static_cast<double>(size) / interval / 4096);
        for (int i = 0; i < 12; ++i) {
            miss *= miss;
        }
        return 1 - miss;
    }

    /// Multiples of the golden ratio spread evenly from 0 to 1.
    static double uniform(uint64_t number) {
        return static_cast<double>(number * 0x9e3779b97f4a7c15 >> 11) * 0x1p-53;
    }

    std::atomic<uint64_t> offered_{0};
    std::atomic<uint32_t> stretch_{1};
    uint64_t offered_before_ = 0;
    std::chrono::nanoseconds adapted_at_{};
};

}  // namespace perf_java::agent

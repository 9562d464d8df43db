#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "protocol/messages.h"

namespace perf_java::agent {

/// Decides which calls are sent with their stack, which costs a hundred times what counting does.
///
/// All are, until their cost runs into debt. From then on the nth call of a kind within a second has a chance
/// in proportion to 1/n, so a rare kind is not drowned by a common one. The chances halve as the debt grows,
/// until stacks cost no more than is paid off: 1% of one processor.
class StackRation {
public:
    void reset() {
        debt_ = 0;
        follow_debt();
    }

    /// For the `nth` call of its kind, from 1: the `TimedCall::odds`, or 0 if it is only to be counted.
    uint32_t draw(uint32_t nth, uint32_t random) const {
        const uint64_t allowance = allowance_.load(std::memory_order_relaxed);
        if (uint64_t{random} * nth >= allowance) {
            return 0;
        }
        const double odds = TimedCall::certain_odds * 0x1p32 * nth / static_cast<double>(allowance);
        return static_cast<uint32_t>(std::clamp<double>(odds, TimedCall::certain_odds, INT32_MAX));
    }

    void charge(std::chrono::nanoseconds cost) {
        debt_ += std::max(cost, least_cost).count();
        follow_debt();
    }

    /// For one thread.
    void pay_off(std::chrono::nanoseconds elapsed) {
        debt_ -= std::min<int64_t>(debt_, elapsed.count() / 100);
        follow_debt();
    }

private:
    /// With what the agent's thread and the client have to do.
    static constexpr std::chrono::nanoseconds least_cost = std::chrono::microseconds{10};
    static constexpr std::chrono::nanoseconds free_debt = std::chrono::milliseconds{50};
    static constexpr std::chrono::nanoseconds debt_that_halves = std::chrono::milliseconds{1};

    void follow_debt() {
        const int64_t excess = debt_ - free_debt.count();
        const int64_t halvings = std::min<int64_t>(excess / debt_that_halves.count(), 38);
        allowance_ = excess < 0 ? UINT64_MAX : uint64_t{64} << 32 >> halvings;
    }

    std::atomic<int64_t> debt_{0};
    /// The chance of the first call of a kind, where 2^32 is certain.
    std::atomic<uint64_t> allowance_{UINT64_MAX};
};

}  // namespace perf_java::agent

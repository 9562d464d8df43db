#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace perf_java::agent {

/// Keeps the number of stacks that are taken for waits near 1,000 a second, however often threads wait.
///
/// In a flood a wait is kept with the chance 1 / weight, and then stands for that many, so the totals of time
/// and of waits have no bias. The weight falls with the wait's length, and is 1 for a long one. Only the
/// waits that are kept tell the rate, so those that are passed over write to no shared memory.
///
/// Any thread may ask. The caller must not let two threads tell it something at once.
class WaitThinning {
public:
    using Time = std::chrono::nanoseconds;

    /// If not, every wait has the weight 1.
    bool is_flood() const { return stride_ > 1; }

    uint32_t weight_of(Time length) const {
        const int64_t by_length = whole_length_ / std::max<int64_t>(length.count(), 1);
        return static_cast<uint32_t>(std::clamp<int64_t>(by_length, 1, stride_));
    }

    /// `turn` counts the waits. Multiples of the golden ratio spread more evenly than random numbers, and
    /// keep step with no pattern of a program's.
    static bool is_kept(uint32_t weight, uint64_t turn) {
        return turn * 0x9e3779b97f4a7c15 <= UINT64_MAX / weight;
    }

    void note_stack(Time time, uint32_t weight) {
        waits_ += weight;
        if (++stacks_ >= most_stacks_a_second) {
            adapt(time);
        } else {
            note_time(time);
        }
    }

    /// A wait of hours must not make all others look short.
    void note_length(Time length, uint32_t weight) {
        waited_ += static_cast<double>(std::min<Time>(length, std::chrono::seconds{1}).count()) * weight;
    }

    /// Lets a flood end although no wait is kept.
    void note_time(Time time) {
        if (time - since_ >= longest_window) {
            adapt(time);
        }
    }

    void restart(Time time) {
        waits_ = waited_ = 0;
        adapt(time);
    }

private:
    static constexpr uint32_t most_stacks_a_second = 1000;
    static constexpr Time shortest_window = std::chrono::milliseconds{50};
    static constexpr Time longest_window = std::chrono::milliseconds{500};

    /// Half of the stacks go to waits by their number, and half by their length.
    void adapt(Time time) {
        const double seconds =
            std::chrono::duration<double>{std::max(time - since_, shortest_window)}.count();
        const double allowed = seconds * most_stacks_a_second;
        whole_length_ = static_cast<int64_t>(std::min(2 * waited_ / allowed, 1e12));
        stride_ = waits_ > allowed ? static_cast<uint32_t>(std::min(2 * waits_ / allowed, 1e6)) : 1;
        since_ = time;
        stacks_ = 0;
        waits_ = waited_ = 0;
    }

    /// The greatest weight, and the nanoseconds from which a wait has the weight 1.
    std::atomic<uint32_t> stride_{1};
    std::atomic<int64_t> whole_length_{0};
    /// Of the present window. The last two are estimates.
    Time since_{};
    uint32_t stacks_ = 0;
    double waits_ = 0;
    double waited_ = 0;
};

}  // namespace perf_java::agent

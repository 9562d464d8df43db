#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

/// Chooses which of a thread's objects are sampled.
///
/// A sample's weight is right only if every byte has the same chance. HotSpot's own choice falls short of
/// that (runtime/threadHeapSampler.cpp and gc/shared/memAllocator.cpp):
///
/// - Before JDK 25 it counts the bytes of a thread's allocation buffer (TLAB) in advance, and keeps that
///   count when a collection takes the buffer away. So the first object after a collection is sampled far too
///   often. An object that is placed outside the buffer is sampled too seldom.
/// - From 25 on it also counts while nobody samples, so a thread's first sample is nearly certain.
/// - Each new thread seeds the random numbers with its address, so threads that follow one another are all
///   sampled at the same byte.
///
/// So the agent draws the points itself, on the thread's exact count of allocated bytes. HotSpot's sampler
/// only serves as an alarm, which is set to ring at the point or earlier.
namespace perf_java::agent {

/// A thread's allocation buffer, in bytes.
struct Tlab {
    uint64_t free = 0;
    /// The size of the next one.
    uint64_t desired = 0;
    /// An object that does not fit is placed outside, unless no more than this is free.
    uint64_t waste_limit = 0;
};

/// The points of one thread, whose distances are exponential.
class SamplePoints {
public:
    struct Verdict {
        /// If the object is sampled, the mean distance at which its point was drawn.
        std::optional<uint32_t> interval;
        /// An estimate of what went by because the alarm rang late.
        uint64_t missed_bytes = 0;
    };

    SamplePoints() = default;
    SamplePoints(uint64_t seed, uint64_t count, uint32_t interval) : random_{seed} { draw(count, interval); }

    /// For the object that took the thread's count from `before` to `after`. Any new point gets `interval`.
    Verdict judge(uint64_t before, uint64_t after, uint32_t interval) {
        Verdict verdict;
        if (point_ < before) {
            verdict.missed_bytes = interval_ + (before - point_);
            draw(before, interval);
        }
        if (point_ < after) {
            verdict.interval = interval_;
            draw(after, interval);
        }
        return verdict;
    }

    uint64_t distance_from(uint64_t count) const { return point_ - count; }

private:
    void draw(uint64_t count, uint32_t interval) {
        // SplitMix64.
        uint64_t bits = random_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        interval_ = interval;
        // Objects are made of whole words.
        point_ = count + static_cast<uint64_t>(minus_log((bits ^ bits >> 31) | 1) * interval) / 8 * 8;
    }

    /// -ln(bits / 2^64), without libm.
    static double minus_log(uint64_t bits) {
        const int halvings = std::countl_zero(bits);
        const double rest = static_cast<double>(bits << halvings) * 0x1p-64;
        const double ratio = (1 - rest) / (1 + rest);
        double series = 0;
        for (int odd = 13; odd > 0; odd -= 2) {
            series = series * ratio * ratio + 1.0 / odd;
        }
        return halvings * 0.6931471805599453 + 2 * ratio * series;
    }

    uint64_t random_ = 0;
    uint64_t point_ = 0;
    uint32_t interval_ = 0;
};

/// The countdown for a HotSpot before JDK 25 with which no object that reaches `distance` goes unreported.
///
/// For an object outside the buffer, that HotSpot forgets what the thread has put into the buffer meanwhile.
/// So far from the point the alarm is set one buffer early. Near it, it is set to half of the free space,
/// since an object that does not fit into the other half is large enough to ring it alone.
inline uint64_t early_countdown(uint64_t distance, const Tlab& tlab) {
    const uint64_t near = std::min(distance, std::max(tlab.free / 2, tlab.waste_limit));
    return std::max(near, distance - std::min(distance, std::max(tlab.free, tlab.desired)));
}

}  // namespace perf_java::agent

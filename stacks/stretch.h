#pragma once

#include <algorithm>
#include <cstdint>

#include "profile/profile.h"

namespace perf_java {

/// Some of one thread's time, in nanoseconds. It is a single wait if its weight is its length. Otherwise it
/// is an estimate: it stands for many short ones, within it or around it, or its stack is a guess.
struct Stretch {
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t weight = 0;
    RunState state = RunState::waiting;

    /// The same time, which no view will take for a single wait.
    Stretch as_estimate() const { return {start, length + (length == weight ? 1 : 0), weight, state}; }

    /// Grows to cover a later one too. One without weight becomes the later one.
    void extend(const Stretch& later) {
        start = weight == 0 ? later.start : std::min(start, later.start);
        length = std::max(weight == 0 ? 0 : length, later.start + later.length - start);
        weight += later.weight;
        state = later.state;
    }
};

}  // namespace perf_java

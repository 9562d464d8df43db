#pragma once

#include <algorithm>
#include <cstdint>

#include "profile/profile.h"

namespace perf_java {

/// Some of one thread's time, in nanoseconds. It is a single wait if its weight is its length. Otherwise it
/// stands for many short ones, within it or around it.
struct Stretch {
    uint64_t start = 0;
    uint64_t length = 0;
    uint64_t weight = 0;
    RunState state = RunState::waiting;

    /// Grows to cover a later one too. One without weight becomes the later one.
    void extend(const Stretch& later) {
        start = weight == 0 ? later.start : std::min(start, later.start);
        length = std::max(weight == 0 ? 0 : length, later.start + later.length - start);
        weight += later.weight;
        state = later.state;
    }
};

}  // namespace perf_java

#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace perf_java {

/// How much there is of something that a process can run out of, under one limit.
struct Supply {
    uint64_t used = 0;
    uint64_t limit = UINT64_MAX;
    /// Such as "RLIMIT_NOFILE", or the path of a cgroup's file. Empty if there is no limit.
    std::string source;

    uint64_t left() const { return limit - std::min(used, limit); }
    bool operator==(const Supply&) const = default;
};

inline Supply scarcer(const Supply& one, const Supply& other) {
    return other.left() < one.left() ? other : one;
}

}  // namespace perf_java

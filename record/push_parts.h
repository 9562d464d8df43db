#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// What one request may hold, by Pyroscope's default limits.
struct PartLimits {
    /// Unpacked. The server's burst is 2 MiB, and a part near that would pass only when nobody else is
    /// sending.
    size_t bytes = size_t{1} << 20;
    size_t stacks = 16'000;
    /// The server would cut off a deeper stack's leaf, without a mark.
    size_t depth = 1'000;
    /// The server cuts a text at 64 KiB, even inside a character, and then refuses the profile for that.
    size_t text_bytes = size_t{16} << 10;
};

struct PushPart {
    /// Gzipped pprof.
    std::string body;
    /// Of the track's first metric.
    uint64_t weight = 0;
};

/// A spelled track as profiles that each fit the limits, and whose sum it is. Each stack is in one of them.
///
/// The server keeps one profile of a series for each millisecond, so the first is dated `date` and each other
/// one a millisecond later. They have no threads or times, of whose values the server would make a series
/// each. A stack that is too deep or too large keeps its inner frames, under `[truncated]`.
std::vector<PushPart> push_parts(const Profile& track, std::chrono::nanoseconds date,
                                 const PartLimits& limits = {});

}  // namespace perf_java

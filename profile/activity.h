#pragma once

#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

struct ActivityTotal {
    /// "Java", "GC", "JIT", "native", "kernel" or "unknown".
    std::string_view name;
    uint64_t total = 0;
};

/// Where the weight went, in that order. "unknown" is there only if it has any.
///
/// A sample is GC or JIT by its thread's name or by HotSpot's functions on its stack, even if it ends in the
/// kernel. Any other goes by the kind of its innermost frame that has one.
std::vector<ActivityTotal> activity_totals(const Profile& profile);

}  // namespace perf_java

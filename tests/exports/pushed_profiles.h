#pragma once

#include <fmt/core.h>

#include "tests/tracks/written_stacks.h"

namespace perf_java::test {

constexpr const char* cpu_type = "process_cpu:cpu:nanoseconds:cpu:nanoseconds";
constexpr const char* samples_type = "process_cpu:samples:count:cpu:nanoseconds";

/// A CPU profile with this many stacks. Each has a leaf of its own, whose name the pprof holds twice.
inline Profile wide_profile(size_t stacks, size_t name_bytes) {
    Profile profile = empty_track("cpu");
    profile = profile.emptied(profile.metrics(), Detail::totals);
    for (size_t index = 0; index < stacks; ++index) {
        const uint64_t samples = 1 + index % 5;
        profile.add({stack_of(profile, fmt::format("Shop.main;Shop.step{};Leaf{}.{}", index % 7, index,
                                                   std::string(name_bytes, 'f')))},
                    std::array{samples, samples * 10'000'000});
    }
    return profile;
}

}  // namespace perf_java::test

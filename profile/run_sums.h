#pragma once

#include <string_view>
#include <unordered_map>

#include "profile/noise.h"
#include "profile/profile.h"

namespace perf_java {

struct MethodSums {
    Weighed self;
    Weighed total;
};

/// The first metric of one run, with what its uncertainty depends on.
struct RunSums {
    Weighed whole;
    /// The names are views into the profile's tables.
    std::unordered_map<std::string_view, MethodSums> methods;
    /// How many samples were taken. 0 if the input has added them up and does not say, and the squares are 0
    /// then too.
    double samples = 0;
    /// The most samples in a row that a timer took of one thread in one method.
    size_t longest_streak = 0;
};

/// Of a spelled profile. Each unit of its weights counts as `factor`.
RunSums run_sums(const Profile& profile, double factor);

}  // namespace perf_java

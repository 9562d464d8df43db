#pragma once

#include <vector>

#include "profile/profile.h"

/// The sums behind tables of methods and threads. A method is a name: its kinds and lines are added up.
namespace perf_java {

struct MethodTotal {
    TextId name = empty_text;
    /// The kind under which it weighs most.
    FrameKind kind = FrameKind::label;
    /// The weight of the stacks that end in it.
    uint64_t self = 0;
    /// The weight of the stacks that hold it. Recursion counts once.
    uint64_t total = 0;
};

/// Every method with any weight, by falling self, then total, then by name.
std::vector<MethodTotal> method_totals(const Profile& profile, size_t metric = 0);

/// The direct callers of `method`, by falling total. `total` is the weight of the stacks in which the caller
/// calls it, and `self` of those that end in that call.
std::vector<MethodTotal> caller_totals(const Profile& profile, TextId method, size_t metric = 0);

struct ThreadTotal {
    ThreadId thread = 0;
    uint64_t total = 0;
    /// The leaf in which the thread spent most.
    TextId hottest = empty_text;
};

/// By falling total.
std::vector<ThreadTotal> thread_totals(const Profile& profile, size_t metric = 0);

/// For each StackId, the weight of the samples that have exactly that stack.
std::vector<uint64_t> self_weights(const Profile& profile, size_t metric = 0);
/// Turns those into the weight of the samples whose stack starts with that one.
std::vector<uint64_t> total_weights(const Profile& profile, std::vector<uint64_t> self);

/// For each StackId, whether a sample runs through it. The tables may hold those of other tracks too.
std::vector<bool> used_stacks(const Profile& profile);

}  // namespace perf_java

#pragma once

#include <vector>

#include "profile/profile.h"

/// The sums of the first metric behind the tables. A method is a name: its kinds and lines are added up.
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
std::vector<MethodTotal> method_totals(const Profile& profile);

/// The direct callers of `method`, by falling total. `total` is the weight of the stacks in which the caller
/// calls it, and `self` of those that end in that call.
std::vector<MethodTotal> caller_totals(const Profile& profile, TextId method);

struct ThreadTotal {
    ThreadId thread = 0;
    uint64_t total = 0;
    /// The leaf in which the thread spent most.
    TextId hottest = empty_text;
};

/// By falling total.
std::vector<ThreadTotal> thread_totals(const Profile& profile);

struct ActivityTotal {
    /// "Java", "GC", "JIT", "native", "kernel" or "unknown" for running, and "ready to run", "blocked on a
    /// lock", "waiting" or "idle".
    std::string_view name;
    uint64_t total = 0;
};

/// Where the weight went, in that order. The first five are always there, unless the event measures waits.
///
/// A running sample is GC or JIT by its thread's name or by HotSpot's functions on its stack, even if it ends
/// in the kernel. Any other goes by the kind of its innermost frame that has one.
std::vector<ActivityTotal> activity_totals(const Profile& profile);

/// For each sample, whether it is GC or JIT by those rules.
std::vector<bool> housekeeping_samples(const Profile& profile);

/// For each StackId, the weight of the samples that have exactly that stack.
std::vector<uint64_t> self_weights(const Profile& profile, size_t metric = 0);

/// The indexes of the samples. Those with equal times keep their order.
std::vector<uint32_t> samples_by_time(const Profile& profile);

/// For each StackId, whether it has a frame with this name.
std::vector<bool> stacks_with(const Profile& profile, std::string_view name);

/// The weight of the samples that have such a frame.
uint64_t weight_with(const Profile& profile, std::string_view name);

}  // namespace perf_java

#pragma once

#include <vector>

#include "profile/doing.h"

namespace perf_java {

struct SingleWait {
    /// With the time and the length of the whole wait.
    Sample sample;
    Doing doing = Doing::waiting;
};

/// For each sample of a wait, whether it is all or part of one wait, and not an estimate.
std::vector<bool> samples_of_single_waits(const Profile& profile);

/// The waits that were measured one by one and are not idle, longest first. A wait that was credited in
/// pieces is whole again. Samples that stand for many short waits are left out.
std::vector<SingleWait> single_waits(const Profile& profile);

}  // namespace perf_java

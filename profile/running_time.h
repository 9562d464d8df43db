#pragma once

#include "profile/profile.h"

namespace perf_java {

/// The profile of CPU time that lies in one of wall time: its samples of running threads, on the same tables.
/// So the two events together cost no more than wall time alone.
Profile running_time_of(const Profile& wall, const std::string& event);

}  // namespace perf_java

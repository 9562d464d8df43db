#pragma once

#include <optional>

#include "profile/profile.h"

namespace perf_java {

/// Adds to `all` a recording of another process that was made beside it, with the same event and clock.
void combine(std::optional<Profile>& all, const Profile& part);

Profile copy_of(const Profile& profile);

}  // namespace perf_java

#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

/// The summary's tables of call sites. Idle time is in none of them.
namespace perf_java {

/// One track's heaviest, under a heading. Empty if there is none.
std::string call_site_section(const Profile& profile, std::optional<int> limit);

/// A few of each track, with short names, so that all fit on the first screen.
std::string call_site_overview(Tracks tracks);

}  // namespace perf_java

#pragma once

#include <optional>

#include "profile/profile.h"

namespace perf_java {

/// What becomes of a virtual thread that made a slow call. An output that leads from the call to its thread
/// needs it apart.
enum class SlowCallers : uint8_t { grouped, apart };

constexpr size_t largest_group_shown_apart = 16;

/// The same samples with crowds of virtual threads put together, for a person to read. Nothing if there is
/// none.
///
/// Over 16 whose names differ only in their last number become one, such as `db-*`. If over 100 are left
/// then, the lightest of those do too.
std::optional<std::vector<Profile>> with_virtual_threads_grouped(
    Tracks tracks, SlowCallers slow_callers = SlowCallers::grouped);

/// The samples of one of the profile's JVMs or, for any other pid, those of all processes that are no JVMs.
/// The tables are shared.
Profile part_of_process(const Profile& profile, int32_t pid);

}  // namespace perf_java

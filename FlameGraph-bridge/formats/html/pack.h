#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace perf_java {

/// The samples of a comparison are two profiles' sums, so they have no call sites and no states.
enum class PageKind : uint8_t { recording, comparison };

/// The gzip of spelled tracks that viewer/profile/profile.js unpacks. `settings` is a JSON object, which is
/// passed on.
std::string packed_tracks(Tracks tracks, PageKind kind, std::string_view settings);

}  // namespace perf_java

#pragma once

#include "formats/text/summary.h"
#include "profile/profile.h"

/// The summary's tables of call sites. Idle time is in none of them.
namespace perf_java::views {

bool has_application_code(const Profile& profile);

Rows<CallSiteRow> heaviest_call_sites(const Profile& profile, std::optional<int> limit);
/// Under a heading. Empty if there is none.
std::string call_site_section(const TrackSummary& summary);

/// A few of each track, so that all fit on the first screen.
std::vector<TrackOverview> call_site_overview(Tracks tracks);
/// With short names.
std::string overview_text(std::span<const TrackOverview> overview);

}  // namespace perf_java::views

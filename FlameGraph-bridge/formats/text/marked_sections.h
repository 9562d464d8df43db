#pragma once

#include "formats/text/summary.h"
#include "profile/profile.h"

/// The parts of the summary that explain a mark. Each is empty if no sample has that.
namespace perf_java::views {

/// How long virtual threads kept their carriers waiting, by the program's own innermost frames.
std::optional<Pinning> pinning(const Profile& profile);
std::string pinned_section(const TrackSummary& summary);

/// The samples in `[inlined code]`, by the method that holds it, with the methods that it may be.
std::vector<InlinedCode> inlined_code_places(const Profile& profile);
std::string inlined_code_section(const TrackSummary& summary);

}  // namespace perf_java::views

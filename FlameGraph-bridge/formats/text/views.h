#pragma once

#include "formats/options.h"
#include "profile/totals.h"

/// The views that have files of their own. `write_text` chooses from these and the others.
namespace perf_java {

std::string tree_view(const Profile& profile, const WriteOptions& options);
std::string callers_view(const Profile& profile, const WriteOptions& options);
std::string lines_view(const Profile& profile, const WriteOptions& options);
std::string sites_view(const Profile& profile, const WriteOptions& options);

/// Those of `method_totals` that --method matches, or all if that is empty. Throws if it matches none.
std::vector<MethodTotal> matching_methods(const Profile& profile, const std::string& expression);

}  // namespace perf_java

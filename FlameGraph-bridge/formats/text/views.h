#pragma once

#include "formats/options.h"
#include "profile/totals.h"

/// The views from which `write_text` chooses.
namespace perf_java {

std::string summary_view(Tracks tracks, const WriteOptions& options);
/// In a summary these two are short.
std::string hot_view(const Profile& profile, const WriteOptions& options);
std::string threads_view(const Profile& profile, const WriteOptions& options);
/// Of the track that has the most kinds of wait.
std::string waits_view(Tracks tracks, const WriteOptions& options);
std::string tree_view(const Profile& profile, const WriteOptions& options);
std::string callers_view(const Profile& profile, const WriteOptions& options);
std::string lines_view(const Profile& profile, const WriteOptions& options);
std::string sites_view(const Profile& profile, const WriteOptions& options);
bool has_allocation_sites(const Profile& profile);

/// Those of `method_totals` that --method matches, or all if that is empty. Throws if it matches none.
std::vector<MethodTotal> matching_methods(const Profile& profile, const std::string& expression);

}  // namespace perf_java

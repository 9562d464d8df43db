#pragma once

#include "formats/call_tree.h"
#include "formats/text/views.h"

/// The views that `text_view` chooses from.
namespace perf_java {

std::string tree_view(const Profile& profile, const ViewOptions& options, const TreeOptions& tree);
std::string callers_view(const Profile& profile, const ViewOptions& options, bool annotate);
std::string lines_view(const Profile& profile, const ViewOptions& options);
std::string sites_view(const Profile& profile, const ViewOptions& options);

/// For each TextId, whether it names a method that --method matches. Throws if it matches none.
std::vector<bool> matching_methods(const Profile& profile, const std::string& expression);

}  // namespace perf_java

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// The place in a program that a stack is to be blamed on:
///
///     Shop.pool > HikariDataSource.getConnection > ConcurrentBag.borrow > SynchronousQueue.poll > ...
///     from                                         site                   what
struct CallSite {
    /// The last frame outside the JDK and the JVM. Unset if the stack has none.
    std::optional<FrameId> site;
    /// The nearest other method of the application above it, passing over well-known libraries.
    std::optional<FrameId> from;
    /// The class that was allocated or locked, or else what the site called. Empty if that is nothing.
    /// Without a site, it is the stack's last frame in the JDK or the JVM.
    std::string_view what;
};

/// For each StackId of spelled tables.
std::vector<CallSite> call_sites(const StackTables& tables);

struct SiteTotal {
    /// A site that is missing has `empty_text`.
    TextId site = empty_text;
    std::string_view what;
    /// The `from` with the most weight, and whether there are others.
    TextId from = empty_text;
    bool has_other_callers = false;
    uint64_t total = 0;
};

/// The weight of a spelled profile by site and `what`, falling. Only the samples whose entry in `counts` is
/// set count.
std::vector<SiteTotal> site_totals(const Profile& profile, const std::vector<bool>& counts);

/// For each ThreadId, the name of its heaviest site or, where a stack has none, its `what`.
std::vector<std::string_view> heaviest_site_of_threads(const Profile& profile);

}  // namespace perf_java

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
    bool is_in_library = false;
};

/// For each StackId of spelled tables.
std::vector<CallSite> call_sites(const StackTables& tables);

/// Whether the event's leaves say little, so that views rank call sites: it measures waits or memory, or its
/// leaves are classes.
bool is_shown_by_call_sites(const Profile& profile);

/// For each ThreadId, the name of its heaviest site or, where a stack has none, its `what`.
std::vector<std::string_view> heaviest_site_of_threads(const Profile& profile);

}  // namespace perf_java

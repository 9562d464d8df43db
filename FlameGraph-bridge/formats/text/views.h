#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace perf_java {

enum class View : uint8_t { summary, hot, tree, callers, threads, lines, sites };

struct ViewOptions {
    View view = View::summary;
    /// The most rows in a table. 0 is all, and by default each view has its own number.
    std::optional<int> limit;
    /// Trees leave out what is smaller than this.
    double min_percent = 0.5;
    /// For `callers` and `lines`: a regular expression that picks the methods. By default, the hottest.
    std::string method;
};

/// Throws UsageError.
View parse_view(std::string_view name);

/// Plain text for a terminal or a ticket. `threads` and `annotate` are as in WriteOptions.
std::string text_view(const Profile& profile, const ViewOptions& options, bool threads = false,
                      bool annotate = false);

}  // namespace perf_java

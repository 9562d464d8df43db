#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output_flags.h"
#include "profile/comparison.h"

namespace perf_java {

/// An output before it is known whether heaps or profiles go there.
struct OutputName {
    std::string path;
    /// Empty to go by the ending.
    std::string format;
};

/// The command line of `diff`.
struct DiffRequest {
    /// Neither is empty.
    std::vector<std::string> before;
    std::vector<std::string> after;
    std::vector<OutputName> outputs;
    DiffOptions options;
    ComparisonOptions comparing;
    std::string event;
    Filter filter;
    /// Whether an event, a filter or a spelling was given.
    bool narrows = false;

    std::vector<std::string> inputs() const;
};

/// Throws UsageError or HelpWasShown.
DiffRequest parse_diff_request(Arguments arguments);

}  // namespace perf_java

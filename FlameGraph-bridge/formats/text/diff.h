#pragma once

#include <optional>
#include <string>

#include "formats/format.h"
#include "profile/merge.h"

namespace perf_java {

struct DiffOptions {
    std::string title;
    /// Scales the earlier profile to the later one's total, so that shares are compared.
    bool normalize = true;
    /// The most rows in each table. 0 is all.
    std::optional<int> limit;
};

/// Tables of the methods that changed most, by self and by total, and of those that are new or vanished.
std::string diff_text(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options);

/// Throws UsageError unless a comparison can be written in the output's format.
void check_diff_output(const Output& output);

/// Writes text, SVG, HTML, or folded text with two counts. The units must be the same.
void write_diff(const NamedProfile& before, const NamedProfile& after, const Output& output,
                const DiffOptions& options);

}  // namespace perf_java

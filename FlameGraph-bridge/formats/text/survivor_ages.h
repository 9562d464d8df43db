#pragma once

#include "formats/text/summary.h"
#include "profile/profile.h"

namespace perf_java::views {

/// For each StackId. Empty unless the profile has survivors with an age.
std::vector<BytesByAge> survivors_by_stack(const Profile& profile);

void add_bytes(BytesByAge& sum, const BytesByAge& more);

/// The call sites with the most live bytes.
Rows<SurvivorRow> survivors_by_call_site(const Profile& profile, std::optional<int> limit);

struct SurvivorCells {
    BytesByAge bytes{};
    /// What the row is about, one cell for each heading.
    std::vector<std::string> cells;
};

/// A section with the rows that have survivors, or nothing if none has. `headings` follow those of the ages.
std::string survivor_section(std::optional<std::chrono::nanoseconds> age_span,
                             const std::vector<std::string>& headings, std::span<const SurvivorCells> rows);

}  // namespace perf_java::views

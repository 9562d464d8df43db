#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Live bytes in equal ranges of age, the youngest first. So a steady leak has as much in each, and a bounded
/// cache has only young survivors.
using BytesByAge = std::array<uint64_t, 5>;

/// For each StackId. Empty unless the profile has survivors with an age.
std::vector<BytesByAge> survivors_by_stack(const Profile& profile);

struct SurvivorRow {
    BytesByAge bytes{};
    /// What the row is about, one cell for each heading.
    std::vector<std::string> cells;

    void add(const BytesByAge& more);
    uint64_t total() const;
};

/// A section with the rows that have survivors, or nothing if none has. `headings` follow those of the ages.
std::string survivor_section(const Profile& profile, const std::vector<std::string>& headings,
                             std::span<const SurvivorRow> rows);

/// That section for the call sites with the most live bytes.
std::string survivors_by_call_site(const Profile& profile, std::optional<int> limit);

}  // namespace perf_java

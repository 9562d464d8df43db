#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// A profile, and what to call it in a message.
struct NamedProfile {
    std::string name;
    Profile profile;
};

/// Throws unless the two first metrics count the same thing. `verb` is what was to be done with them.
void check_same_unit(const NamedProfile& first, const NamedProfile& second, std::string_view verb);

/// The profiles alone, in their order.
std::vector<Profile*> profiles_of(std::span<NamedProfile> parts);

/// Whether the samples of these two events can be added up.
bool are_alike(std::string_view event, std::string_view other);

/// Where recordings go on the merged timeline, unless they overlap on one clock and so stay side by side.
enum class Placing : uint8_t {
    /// They follow each other. If that moves one from its date, the sum has none.
    in_a_row,
    /// Each stays at its date, if all have one.
    by_date,
};

/// All the samples in one profile, with the metrics that every part has. Unless there is only one part, it is
/// on `tables`. Samples of different rates are weighed by time. Throws if the units differ.
Profile merged(std::vector<NamedProfile> parts, Placing placing = Placing::in_a_row, StackTables tables = {});

/// Adds to `all` the profile of another process that was recorded beside it, with the same event and clock.
void combine(std::optional<Profile>& all, const Profile& part);

/// Both in one tree, without threads or times. The metrics are "after" and "before", in that order.
/// With `normalize`, the earlier counts are scaled to the later total, keeping `extra_decimals` more digits
/// if they fit.
Profile compared(const Profile& before, const Profile& after, bool normalize, int extra_decimals = 0);

}  // namespace perf_java

#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace perf_java {

/// For tables that add frames up by their names: the same spelled samples with each `[inlined code]` named
/// after the method that holds it, as in `[inlined code] in Shop.total`. Nothing if there is none.
std::optional<Profile> with_inlined_code_told_apart(const Profile& profile);
std::optional<std::vector<Profile>> with_inlined_code_told_apart(Tracks tracks);

/// One line if that mark hides where a tenth of the profile or more goes within one method, and otherwise
/// empty.
std::string inlined_code_warning(const Profile& profile);

}  // namespace perf_java

#pragma once

#include <string>

#include "profile/profile.h"

namespace perf_java {

/// The parts of the summary that explain a mark. Each is empty if no sample has that.

/// How long virtual threads kept their carriers waiting, by the program's own innermost frames.
std::string pinned_section(const Profile& profile);

/// The samples in `[inlined code]`, by the method that holds it, with the methods that it may be.
std::string inlined_code_section(const Profile& profile);

}  // namespace perf_java

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/read_profiles.h"
#include "os/flags.h"

/// What the drop-ins for the Perl scripts share.
namespace perf_java {

/// `Flags::parse`, which also takes a long flag with one dash, as Perl does.
std::optional<std::vector<std::string>> parse_script_flags(Flags& flags, Arguments arguments);

/// `read_profiles`, which also prints the warnings.
Profile read_and_warn(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace perf_java

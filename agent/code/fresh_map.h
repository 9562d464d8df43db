#pragma once

#include <string>

#include "agent/core/system.h"
#include "jit/map_options.h"

namespace perf_java::agent {

/// Makes the text of a map from a replay, asking the JVM only for what `options` show and keeping nothing but
/// the text. The source of code must be on.
Outcome make_fresh_map(const MapOptions& options, std::string& text);

}  // namespace perf_java::agent

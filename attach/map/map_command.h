#pragma once

#include <string_view>

#include "os/flags.h"

namespace perf_java {

/// The whole of `perf-java map` and of perf-java-map, which `program` names in the help. Gives the exit
/// status.
int run_map_command(std::string_view program, Arguments arguments);

}  // namespace perf_java

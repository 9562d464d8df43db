#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hotspot/memory.h"
#include "os/mappings.h"

namespace perf_java::hotspot {

/// The JVM's code cache at this moment as a perf map, spelled as `map_options` says
/// ("unfoldall,dottedclass"): sorted lines that never overlap. The JVM may be stopped. Throws if its memory
/// may not be read, if it exits meanwhile, or if its layout is unknown.
/// `mappings` are as for Vm::open.
std::string list_code(const ProcessMemory& memory, std::vector<Mapping> mappings,
                      std::string_view map_options);

}  // namespace perf_java::hotspot

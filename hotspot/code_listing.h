#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "os/fd.h"

namespace perf_java::hotspot {

/// The JVM's code cache at this moment as a perf map, spelled as `map_options` says
/// ("unfoldall,dottedclass"): sorted lines that never overlap. The JVM may be stopped. Throws if its memory
/// may not be read, if it exits meanwhile, or if its layout is unknown.
/// `lent_memory` is as for ProcessMemory.
std::string list_code(pid_t pid, std::string_view map_options, Fd lent_memory = {});

}  // namespace perf_java::hotspot

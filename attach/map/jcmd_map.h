#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "attach/find/jvm.h"
#include "attach/load/deadline.h"
#include "jit/map_options.h"
#include "jit/method.h"

namespace perf_java {

/// A method as the JDK's own map has it: "long com.ex.F.root(long, int[])".
std::optional<Method> parse_external_name(std::string_view name);

/// Respells what Compiler.perfmap writes, such as "0x7f00 0x28 long com.ex.F.root(long)", as our maps do.
/// Lines that make no sense are left out. It has no inlined methods or source positions to give.
std::string convert_jcmd_map(std::string_view jcmd_map, const MapOptions& options);

/// Runs Compiler.perfmap and converts its file. The JVM's /tmp is left as it was.
std::string map_from_jcmd(const Jvm& jvm, const MapOptions& options, const Deadline& deadline);

}  // namespace perf_java

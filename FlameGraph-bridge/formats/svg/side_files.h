#pragma once

#include <map>
#include <string>

#include "formats/svg/write.h"

/// The two files that flamegraph.pl keeps beside its input.
namespace perf_java {

/// The text of --nameattr: on each line a function's name, then `ATTRIBUTE=VALUE` after each tab.
/// Throws, naming `path` and the line, for what it cannot take.
std::map<std::string, FrameAttributes> parse_name_attributes(std::string_view text, const std::string& path);

/// The text of palette.map: `NAME->rgb(R,G,B)` on each line. Throws in the same way.
std::map<std::string, std::string> parse_palette_map(std::string_view text, const std::string& path);
std::string palette_map_text(const std::map<std::string, std::string>& colours);

}  // namespace perf_java

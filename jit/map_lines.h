#pragma once

#include <cstdint>
#include <string>

#include "jit/code.h"
#include "jit/map_options.h"

/// The text of /tmp/perf-PID.map.
namespace perf_java {

/// One method as a map spells it, such as `Lcom/ex/F;::root_[j]`.
void append_map_name(std::string& text, const Method& method, const MapOptions& options,
                     bool is_inlined = false);

/// The name that a map with these options gives `address`, which lies in `code`.
std::string map_name_at(const Code& code, uint64_t address, const MapOptions& options);

/// Appends lines of `START SIZE NAME` that tile `code` in order. Neighbours with equal names are merged.
void append_map_lines(std::string& text, const Code& code, const MapOptions& options);

}  // namespace perf_java

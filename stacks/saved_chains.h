#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jit/code.h"
#include "jit/map_options.h"
#include "stacks/symbols/saved_names.h"
#include "stacks/unwind/unwound_stack.h"

/// Spells the code of a JVM, outermost frame first: readably or, given options, as one name of a map.
namespace perf_java {

std::vector<CodeName> names_in_code(const Code& code, uint64_t address,
                                    const std::optional<MapOptions>& options);

/// `frames` are one frame, or a compiled one and those inlined into it.
std::vector<CodeName> names_of_frames(std::span<const JvmFrame* const> frames,
                                      const std::optional<MapOptions>& options);

}  // namespace perf_java

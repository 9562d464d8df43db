#pragma once

#include "heap/findings/holder_tree.h"

namespace perf_java::heap {

/// A holder is a suspect from this share of the reachable bytes on.
constexpr uint64_t suspect_percent = 5;

/// The largest first. `loaders` has all of them: leaked ones are suspects at any size, since most of what
/// they keep is outside the heap.
std::vector<Suspect> find_suspects(const HolderTree& holders, const std::vector<LoaderRow>& loaders,
                                   const DumpFacts& dump);

/// "12.3 MiB".
std::string bytes_text(uint64_t bytes);

}  // namespace perf_java::heap

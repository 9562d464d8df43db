#pragma once

#include "formats/call_tree.h"
#include "os/output_file.h"

namespace perf_java {

/// One line for each stack, `root;caller;leaf COUNT`, sorted by the stacks' bytes. With a baseline, its count
/// comes first. A `;` in a name becomes `:`.
void write_folded(const Profile& profile, TreeOptions options, OutputFile& output);

}  // namespace perf_java

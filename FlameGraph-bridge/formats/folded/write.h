#pragma once

#include "formats/call_tree.h"
#include "formats/format.h"

namespace perf_java {

/// One line for each stack, `root;caller;leaf COUNT`, sorted by the stacks' bytes. With a baseline, its count
/// comes first. A `;` in a name becomes `:`.
void write_folded(const Profile& profile, TreeOptions options, OutputFile& output);

void write_folded_stacks(const Profile& profile, const WriteOptions& options, OutputFile& file);
void write_folded_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file);

}  // namespace perf_java

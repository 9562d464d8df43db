#pragma once

#include <string>

#include "cli/diff_flags.h"

/// The half of `diff` that compares heaps.
namespace perf_java {

/// Whether it is a regular file that starts as a heap dump, or as the JSON of a list of classes.
bool is_heap_file(const std::string& path);

/// Gives the exit status. Throws UsageError for the flags that only profiles take.
int diff_heaps(const DiffRequest& request);

}  // namespace perf_java

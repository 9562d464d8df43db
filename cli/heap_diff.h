#pragma once

#include <string>
#include <vector>

#include "formats/options.h"

/// The half of `diff` that compares heaps.
namespace perf_java {

/// Whether it is a regular file that starts as a heap dump, or as the JSON of a list of classes.
bool is_heap_file(const std::string& path);

/// `inputs` has the two files. Gives the exit status.
int diff_heaps(const std::vector<std::string>& inputs, const std::vector<std::string>& output_paths,
               const std::string& format, const DiffOptions& options);

}  // namespace perf_java

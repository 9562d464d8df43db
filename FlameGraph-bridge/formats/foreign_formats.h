#pragma once

#include <string_view>

namespace perf_java {

/// Throws, with the format's name, if `head` is the start of a file that people hand to a profiler by
/// mistake. Many have lines that end in a number, and would pass for folded stacks.
void refuse_foreign_format(std::string_view head, std::string_view input_name);

}  // namespace perf_java

#pragma once

#include <string_view>

#include "heap/findings/report.h"

namespace perf_java::heap {

/// Whether a text with this start could be the JSON of the view `classes`.
bool starts_as_class_list(std::string_view head);
/// Reads that back. Throws, with `name` for the file, if it is anything else.
std::vector<ClassRow> parse_class_list(std::string_view text, const std::string& name);

}  // namespace perf_java::heap

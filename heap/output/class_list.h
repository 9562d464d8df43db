#pragma once

#include <string_view>

#include "heap/findings/report.h"

namespace perf_java::heap {

/// Whether a text with this start could be the JSON of the view `classes`, or of the summary.
bool starts_as_class_list(std::string_view head);
/// Reads the classes back, and sets the `dump` from them, with a warning if they are not all. Throws if it is
/// anything else. `name` stands for the file.
HeapReport parse_class_list(std::string_view text, const std::string& name);

}  // namespace perf_java::heap

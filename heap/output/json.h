#pragma once

#include "heap/findings/growth.h"

namespace perf_java::heap {

/// `members` are as in HeapView.
std::string report_json(const HeapReport& report, const std::vector<std::string_view>& members = {});
std::string growth_json(const Growth& growth);

/// Whether a text with this start could be the JSON of the view `classes`.
bool starts_as_class_list(std::string_view head);
/// Reads that back. Throws, with `name` for the file, if it is anything else.
std::vector<ClassRow> parse_class_list(std::string_view text, const std::string& name);

}  // namespace perf_java::heap

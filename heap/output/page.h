#pragma once

#include <string>
#include <string_view>

namespace perf_java::heap {

/// The offline HTML page for the JSON of a `HeapReport`. An empty `title` leaves the heading to the dump's
/// name.
std::string heap_page(std::string_view report_json, std::string_view title);

}  // namespace perf_java::heap

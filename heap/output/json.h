#pragma once

#include "heap/findings/growth.h"

namespace perf_java::heap {

/// `members` are as in HeapView.
std::string report_json(const HeapReport& report, const std::vector<std::string_view>& members = {});
std::string growth_json(const Growth& growth);

}  // namespace perf_java::heap

#pragma once

#include "heap/graph/graph.h"

/// The only way by which what is in a string or an array gets into a report.
namespace perf_java::heap {

/// The start of each String or primitive array, as printable text, and empty for any other object. It reads
/// the dump again, so ask once for all.
std::vector<std::string> read_contents(const Graph& graph, const std::vector<ObjectIndex>& objects);

/// An instance's field of a whole-number or boolean type, from what `Dump::read_values` gave for it.
std::optional<uint64_t> field_value(const HeapClass& type, std::string_view values, std::string_view field);

}  // namespace perf_java::heap

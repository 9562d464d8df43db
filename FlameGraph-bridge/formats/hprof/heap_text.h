#pragma once

#include "formats/hprof/writer.h"

/// The text writer's sections on the heap, each from its BEGIN line to its END line. `date` is as `ctime`
/// gives it, without the newline.
namespace perf_java::hprof {

void write_sites_text(const Output& output, const Sites& sites, std::string_view date);
void write_heap_dump_text(const Output& output, const HeapDump& dump, std::string_view date);

}  // namespace perf_java::hprof

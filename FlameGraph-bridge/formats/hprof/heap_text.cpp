#include "formats/hprof/heap_text.h"

namespace perf_java::hprof {

void write_sites_text(const Output& /*output*/, const Sites& /*sites*/, std::string_view /*date*/) {}
void write_heap_dump_text(const Output& /*output*/, const HeapDump& /*dump*/, std::string_view /*date*/) {}

}  // namespace perf_java::hprof

#pragma once

#include "heap/dump/dump.h"
#include "heap/findings/report.h"

namespace perf_java::heap {

DumpFacts facts_of(const Dump& dump);

/// As `DumpFacts::time`.
std::string utc_text(uint64_t epoch_milliseconds);

}  // namespace perf_java::heap

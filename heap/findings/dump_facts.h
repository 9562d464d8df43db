#pragma once

#include "heap/dump/dump.h"
#include "heap/findings/report.h"

namespace perf_java::heap {

DumpFacts facts_of(const Dump& dump);

}  // namespace perf_java::heap

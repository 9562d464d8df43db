#pragma once

#include <ctime>

#include "heap/dump/dump.h"
#include "heap/findings/report.h"

namespace perf_java::heap {

DumpFacts facts_of(const Dump& dump);
/// Of a heap of which only the classes are known.
DumpFacts facts_of(const std::vector<ClassRow>& classes, std::string name,
                   std::optional<std::time_t> time = {});

}  // namespace perf_java::heap
